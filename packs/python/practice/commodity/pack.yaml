summary: Python that compiles and then fails when it runs.
limits: Only well-known functions that Python removed by 3.12 are listed. Code that catches their absence is still reported.

rules:
  - id: removed-function
    cwe: 477
    severity: medium
    message: Python no longer has this function
    failure: The build checks no attributes, so the code passes it and raises AttributeError on first use.
    remedy: >-
      Use its successor: time.perf_counter for time.clock, base64.encodebytes and decodebytes, html.escape, urllib.parse.parse_qs,
      math.gcd, inspect.getfullargspec, async def, or urllib.request and urllib.parse for the functions of Python 2's urllib.
    overreach: Code that must still run on an old interpreter needs both forms.
    match:
      - call: [time.clock, base64.encodestring, base64.decodestring, cgi.escape, cgi.parse_qs, cgi.parse_qsl, fractions.gcd,
          inspect.getargspec, asyncio.coroutine, platform.linux_distribution, configparser.SafeConfigParser, ssl.match_hostname,
          urllib.urlopen, urllib.urlencode, urllib.quote, urllib.unquote, string.maketrans, os.getcwdu, "xml.etree.*.getchildren",
          "xml.etree.*.getiterator", "threading.Thread().isAlive"]
