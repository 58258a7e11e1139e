# Every rule of the pinned bandit. A name with a slash is one exact form of a rule, which the worker recognises.
# A rule with a quarantine is an advisory: it fires on safe code that no edit can clear.
rules:
  B101:
    cwe: 703
    remedy: 'Replace the assert with an if statement that raises an exception, such as ValueError: python -O removes asserts.'
  B101/invariant:
    cwe: 703
    remedy: 'Raise an exception instead if the check must also run under python -O.'
    quarantine: 'The assert reads neither input nor anything about access, so it states a belief or narrows a type.'
  B102:
    cwe: 95
    severity: high
    remedy: 'Remove exec. Call the functions that you need directly, or pick one from a fixed dictionary.'
  B103:
    cwe: 732
    remedy: 'Give access to the owner only: mode 0o600 for a file, 0o700 for a folder or a program.'
  B104:
    cwe: 1327
    remedy: 'Listen on "127.0.0.1" by default, and read any other address from configuration.'
  B105:
    cwe: 259
    severity: medium
    remedy: &environment 'Remove the literal and read the secret at run time, with os.environ["NAME"] and no default. If the value is not a secret, give it a name without password, token or secret in it.'
  B105/no-secret: &no-secret
    cwe: 259
    remedy: 'Make sure that an empty value is never accepted as a password.'
    quarantine: 'The value is empty, None, a boolean, a mask or the token type "bearer", or it is a label or a marker.'
  B106:
    cwe: 259
    severity: medium
    remedy: *environment
  B106/no-secret: *no-secret
  B107:
    cwe: 259
    severity: medium
    remedy: 'Remove the default, or make it None, and have the caller pass the secret.'
  B107/no-secret: *no-secret
  B108:
    cwe: 377
    remedy: 'Create the file with tempfile.NamedTemporaryFile(), or the folder with tempfile.mkdtemp(), instead of naming a path in a shared folder.'
  B110:
    cwe: 390
    remedy: 'Catch only the exception that you expect, such as ValueError, or log the error instead of passing.'
  B112:
    cwe: 390
    remedy: 'Catch only the exception that you expect, such as ValueError, or log the error before you continue.'
  B113:
    cwe: 1088
    remedy: 'Pass a time limit to the request, such as timeout=10.'
  B113/computed:
    cwe: 1088
    remedy: 'Make sure that the timeout is never None.'
    quarantine: 'The call has a timeout, which bandit misses because it is computed.'
  B201:
    cwe: 489
    remedy: 'Remove debug=True: the debugger lets any visitor run code.'
  B202:
    cwe: 22
    remedy: 'Call extractall(path, filter="data"), which refuses members that leave the folder.'
  B301:
    cwe: 502
    severity: high
    remedy: &json 'Store the data as JSON: read it with json.loads and write it with json.dumps.'
  B302:
    cwe: 502
    remedy: *json
  B303:
    cwe: 328
    remedy: &hash 'Use hashlib.sha256. For a password use hashlib.scrypt or hashlib.pbkdf2_hmac with a random salt from os.urandom(16).'
  B304:
    cwe: 327
    remedy: &aead 'Use AESGCM from cryptography.hazmat.primitives.ciphers.aead, with a new nonce from os.urandom(12) for each message.'
  B305:
    cwe: 327
    remedy: *aead
  B306:
    cwe: 377
    remedy: 'Use tempfile.NamedTemporaryFile() or tempfile.mkstemp(), which create the file as they name it.'
  B307:
    cwe: 95
    severity: high
    remedy: 'Remove eval. Read a value with ast.literal_eval or json.loads; for arithmetic, walk the tree from ast.parse and allow only numbers and operators.'
  B308:
    cwe: 79
    remedy: &format-html 'Build the HTML with django.utils.html.format_html("<b>{}</b>", value), which escapes each value, instead of marking it safe.'
  B308/literal:
    cwe: 79
    remedy: *format-html
    quarantine: 'The HTML is made only of literals.'
  B310:
    cwe: 918
    remedy: 'Start the URL with a fixed "https://host/" and add only values escaped with urllib.parse.quote. If the caller must choose the URL, check its host against an allow-list and fetch it with requests.get(url, timeout=10, allow_redirects=False), which cannot open file: URLs.'
  B310/fixed-host:
    cwe: 918
    remedy: 'Escape each value in the path or query with urllib.parse.quote.'
    quarantine: 'The scheme and the host are fixed, and bandit reports every urlopen.'
  B311:
    cwe: 338
    remedy: 'Use the secrets module: secrets.token_urlsafe(32), secrets.choice(items) or secrets.randbelow(n). For other functions use secrets.SystemRandom().'
  B312:
    cwe: 319
    remedy: &ssh 'Connect with SSH instead of Telnet, which sends everything in clear text.'
  # The standard parsers expand entities, and load an external one only when told to, which the xxe rule reports.
  B313:
    cwe: 776
    remedy: &etree 'Parse with defusedxml.ElementTree, which has the same parse and fromstring functions.'
  B314:
    cwe: 776
    remedy: *etree
  B315:
    cwe: 776
    remedy: 'Use defusedxml.expatreader.create_parser.'
  B316:
    cwe: 776
    remedy: &expat 'Parse with defusedxml.expatbuilder, which has the same parse and parseString functions.'
  B317:
    cwe: 776
    remedy: &sax 'Parse with defusedxml.sax, which has the same parse, parseString and make_parser functions.'
  B318:
    cwe: 776
    remedy: &minidom 'Parse with defusedxml.minidom, which has the same parse and parseString functions.'
  B319:
    cwe: 776
    remedy: &pulldom 'Parse with defusedxml.pulldom, which has the same parse and parseString functions.'
  B321:
    cwe: 319
    remedy: &ftp 'Use ftplib.FTP_TLS(host, context=ssl.create_default_context()), and call prot_p() after logging in.'
  B323:
    cwe: 295
    remedy: 'Use ssl.create_default_context(), which checks the certificate and the host name.'
  B324:
    cwe: 328
    remedy: *hash
  B401:
    cwe: 319
    remedy: *ssh
  B402:
    cwe: 319
    remedy: *ftp
    quarantine: 'FTP_TLS comes from the same module. Plain FTP blocks as B321.'
  B403:
    cwe: 502
    remedy: *json
    quarantine: 'Importing the module, or writing with it, is safe. Loading blocks as B301.'
  B404:
    cwe: 78
    remedy: &argument-list 'Run a fixed program with a list of arguments and no shell: subprocess.run(["ls", "--", path], check=True).'
    quarantine: 'It fires on every import of subprocess, which is the safe way to run a program.'
  B405:
    cwe: 776
    remedy: *etree
    quarantine: &builds-xml 'The module is also needed to build or escape XML. Parsing with it blocks as one of B313 to B319.'
  B406:
    cwe: 776
    remedy: *sax
    quarantine: *builds-xml
  B407:
    cwe: 776
    remedy: *expat
  B408:
    cwe: 776
    remedy: *minidom
    quarantine: *builds-xml
  B409:
    cwe: 776
    remedy: *pulldom
    quarantine: 'Safe parsers need the event names in this module. Parsing with it blocks as B319.'
  B411:
    cwe: 776
    remedy: &xmlrpc 'Import defusedxml.xmlrpc and call defusedxml.xmlrpc.monkey_patch() at the top level of the file.'
  B411/defused:
    cwe: 776
    remedy: *xmlrpc
    quarantine: 'The file already patches xmlrpc with defusedxml.'
  B412:
    cwe: 441
    remedy: 'Serve the application with a WSGI server instead of CGI, where a Proxy header can redirect outgoing requests.'
  B413:
    cwe: 1104
    remedy: 'Install pycryptodome, not the abandoned pycrypto, or use the cryptography package.'
    quarantine: 'The maintained pycryptodome has the same module names. Weak hashes, ciphers, modes and keys block as B303, B304, B305 and B505.'
  B415:
    cwe: 319
    remedy: 'Manage the machine with Redfish over HTTPS instead of IPMI.'
  B501:
    cwe: 295
    remedy: 'Remove verify=False. For a private certificate authority, pass the path of its certificate as verify.'
  B502:
    cwe: 327
    remedy: &tls 'Remove the protocol version and use ssl.create_default_context().wrap_socket(sock, server_hostname=host).'
  B503:
    cwe: 327
    remedy: *tls
  B504:
    cwe: 327
    remedy: *tls
  B505:
    cwe: 326
    remedy: 'Use at least 3072 bits for an RSA or DSA key, or the curve SECP256R1.'
  B506:
    cwe: 502
    severity: high
    remedy: 'Use yaml.safe_load, or yaml.safe_load_all for several documents.'
  B507:
    cwe: 322
    remedy: 'Call client.load_system_host_keys() and set paramiko.RejectPolicy() as the policy.'
  B508:
    cwe: 319
    remedy: &snmp 'Use SNMPv3 with both keys as positional arguments: UsmUserData(user, auth_key, priv_key).'
  B509:
    cwe: 319
    remedy: *snmp
  B601:
    cwe: 78
    remedy: &quote 'Start the command with fixed text and wrap every value in shlex.quote: exec_command("ls -- " + shlex.quote(path)).'
  B601/quoted:
    cwe: 78
    remedy: *quote
    quarantine: 'The command is made of literals and quoted values, and bandit reports every exec_command.'
  B602:
    cwe: 78
    remedy: 'Remove shell=True and pass a list that starts with a fixed program: subprocess.run(["ls", "--", path], check=True).'
  B603:
    cwe: 88
    remedy: &options 'Put "--" before arguments that come from input, or refuse those that start with "-".'
    quarantine: &fixed-program 'A fixed program with a list of arguments is the safe form, and no shell reads them.'
  B603/program:
    cwe: 78
    severity: high
    remedy: &program 'Write the program as a literal first item of the list: subprocess.run(["ls", "--", path]). If input must choose it, look the command up in a fixed dictionary: subprocess.run(COMMANDS[name]).'
  B603/shell:
    cwe: 78
    severity: high
    remedy: &no-interpreter 'Do not pass input to sh -c or to another interpreter. Run the program itself, with each value as its own item: subprocess.run(["ls", "--", path]).'
  B604:
    cwe: 78
    remedy: 'Remove shell=True and pass the command as a list of arguments.'
  B605:
    cwe: 78
    remedy: *argument-list
  B606:
    cwe: 88
    remedy: *options
    quarantine: *fixed-program
  B606/program:
    cwe: 78
    severity: high
    remedy: *program
  B606/shell:
    cwe: 78
    severity: high
    remedy: *no-interpreter
  B607:
    cwe: 426
    remedy: 'Name the program by its full path if PATH cannot be trusted.'
    quarantine: 'Portable code finds programs on PATH, which only the person who starts it controls.'
  B608:
    cwe: 89
    severity: high
    remedy: 'Keep the SQL a plain string with placeholders and pass the values apart: execute("SELECT * FROM users WHERE name = ?", (name,)). Take a table or column name from a fixed dictionary: COLUMNS[key].'
  B608/placeholders:
    cwe: 89
    remedy: 'Keep passing every value as a parameter.'
    quarantine: 'The query is made only of literals and placeholders, such as the list for IN (?, ?).'
  B609:
    cwe: 155
    remedy: 'List the files with glob.glob and pass them after "--" in an argument list, with no shell.'
  B610:
    cwe: 89
    remedy: 'Use filter() or annotate() instead of extra(), or keep its SQL literal and pass values in params.'
  B611:
    cwe: 89
    remedy: 'Give RawSQL a literal string with %s placeholders, and pass the values as its second argument.'
  B612:
    cwe: 94
    remedy: 'Load the logging settings from a file, or pass listen() a verify function that checks a signature.'
  B613:
    cwe: 1007
    remedy: 'Delete the invisible bidirectional character, or write it as an escape such as \u202e.'
  B614:
    cwe: 502
    remedy: 'Pass weights_only=True to torch.load.'
  B615:
    cwe: 494
    remedy: 'Pass revision= with a commit hash, or with a setting that holds one.'
  B701:
    cwe: 79
    remedy: 'Pass autoescape=True to the Environment.'
  B702:
    cwe: 79
    remedy: &mako 'Keep the template text or file name fixed, pass default_filters=["h"], and give values to render().'
  B702/escaped:
    cwe: 79
    remedy: *mako
    quarantine: 'The template is fixed and escapes every value, and bandit reports every Mako template.'
  B703:
    cwe: 79
    remedy: *format-html
  B704:
    cwe: 79
    remedy: 'Give Markup a literal and add values with format, which escapes them: Markup("<b>{}</b>").format(value).'
