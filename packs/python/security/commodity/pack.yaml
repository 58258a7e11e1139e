summary: Python's standard library and its most used libraries.
limits: >-
  Flow is followed within one file. An object of unknown origin is judged by its method's name. A check that lives in
  another module is not seen, unless its name is a known one, and a value from one counts as input only in SQL, a shell
  command or trusted markup. An empty
  netloc clears a redirect, though browsers also leave the site for ///host. The versions of libraries are not known, so lxml's
  default parser is taken to load entities, as it did before 5.0.

words:
  public: [public, pub, site, cache]
  lookup: [cache, etag, gravatar]

facts:
  names:
    - {parameter: {name: "^request$"}, as: web.Request}

  # Where input comes from: a remote client, a snippet's unseen caller, and whatever else the program does not write.
  request:
    - {value: [web.Request.headers, web.Request.cookies, web.Request.query, web.Request.match_info]}
    - {call: [cgi.FieldStorage, "*.rfile.read", "*.rfile.readline", "*.get_argument", "*.get_query_argument",
        "*.get_body_argument"]}
    - {value: ["http.server.*RequestHandler().path", "http.server.*RequestHandler().headers"]}
    - {parameter: {function: "^(lambda_)?handler$", index: 0, name: "^event$"}}
  json-body: []
  upload-name: []
  # Input that holds no slash, but may be "..".
  path-segment: []
  caller:
    - {parameter: {entry: true}}
  typed:
    - {call: [input]}
  outside:
    - {use: typed}
    - {value: [sys.argv, sys.stdin]}
    - {call: ["*.parse_args", "*.read", "*.readline", "*.readlines", "*.read_text", "*.recv", "*.recvfrom", open,
        "*.fetchone", "*.fetchall", "*.json", os.listdir, os.walk, os.scandir, glob.glob, "*.iterdir"]}
  unseen:
    - {value: [os.environ]}
    # Built-in functions and these modules only rearrange what they are given, and a name in capitals is a constant.
    - {value: [<unseen>], when: [{not: {is: '(\w+|(textwrap|itertools|copy|string|re|collections|dataclasses)\..*)\(\)|(.*\.)?([A-Z][A-Z0-9_]*|__\w+__)|os\.\w*sep|os\.devnull|sys\.executable'}}]}
  input:
    - {use: request}
    - {use: caller}
    - {use: typed}
  # What no caller can shape, whatever it was made from.
  inert:
    - {value: ["enum.*Enum().value", "enum.*Enum().name"]}
    - {call: [uuid.uuid4, uuid.UUID, ipaddress.ip_address, ipaddress.ip_network, ipaddress.IPv4Address, ipaddress.IPv6Address,
        "*.hexdigest", "*.hex", "*.isoformat", "*.strftime", secrets.token_hex, secrets.token_urlsafe, "*.slugify"]}
  plain-word:
    - {call: ["*.isalnum", "*.isalpha", "*.isdigit", "*.isdecimal", "*.isnumeric", "*.isidentifier"], arg: [receiver], outcome: "true"}
    - {call: [uuid.UUID, ipaddress.ip_address, ipaddress.IPv4Address, int, float], arg: ["0"], outcome: returns}
  checks:
    - {call: [in, re.match, re.fullmatch, re.sub, re.compile, "*.isalnum", "*.isalpha", "*.isdigit", "*.isidentifier",
        "ipaddress.*", uuid.UUID, "*.escape_string"]}
  url-quoted:
    - {call: [urllib.parse.quote, urllib.parse.quote_plus, urllib.parse.urlencode, requests.utils.quote]}
  one-line:
    - {use: inert}
    - {use: url-quoted}
    - {call: [repr, ascii, json.dumps, "*.splitlines"]}
    - {call: ["*.replace"], when: [{arg: ["0"], is: '\n'}]}
    - {value: ["*.get().content", "*.post().content", "*.status_code"]}
    - {call: ["*.split"], when: [{arg: ["0"], present: false}]}
    - {call: ["*.encode"], when: [{arg: ["0"], is: "unicode.escape"}]}
  no-line-break:
    - {use: plain-word}
    - {call: ["in"], arg: ["1"], outcome: "false", when: [{arg: ["0"], is: '\n'}]}
  logged:
    - call: [logging.debug, logging.info, logging.warning, logging.error, logging.exception, logging.critical, logging.log,
        "logging.getLogger().*", "*logger.debug", "*logger.info", "*logger.warning", "*logger.error", "*logger.exception",
        "*logger.critical", syslog.syslog]
      arg: ["0.."]
      when: [{not: {arg: ["0"], text: "^[^%\\x00]*(%[rd][^%\\x00]*)+$"}}]
  # What is sent to the client, in any format.
  response:
    - {call: ["*.wfile.write"], arg: ["0"]}

  sql-injection.statements:
    - call: ["*.execute", "*.executemany", "*.executescript", "*.exec_driver_sql", "*.mogrify", "*.copy_expert", "*.execute_sql",
        "*.fetch", "*.fetchrow", "*.fetchval", "*.fetch_all", "*.fetch_one", "*query", "*_sql", "*.sql", "*.raw", "*.prepare",
        sqlalchemy.text, "sqlalchemy.*.text", sqlmodel.text, "psycopg*.sql.SQL", pandas.read_sql_query]
      arg: ["0", sql, query, statement, operation]
      when: [{text: "(?is)^(?:[\\s(]|--[^\\n]*\\n)*(select\\s|insert\\s|update\\s|delete\\s|replace\\s|with\\s|create\\s|drop\\s|alter\\s|truncate\\s|call\\s|pragma\\s).*\\x00"}]
    - {call: [sqlalchemy.text, "sqlalchemy.*.text", sqlalchemy.literal_column], arg: ["0"], when: [{text: "[^\\x00].*\\x00|\\x00.*[^\\x00]"}]}
    # Where nothing in sight runs the statement, the finding is where it leaves.
    - return: {}
      arg: [value, value.0]
      when: &handed-on
        - text: "(?s)^\\s*(SELECT\\s.*\\sFROM|INSERT INTO|UPDATE\\s.*\\sSET|DELETE FROM)\\s.*\\x00"
        - not: {anywhere: [{call: ["*.execute*", "*query", "*_sql", "*.raw", "*.fetch*", "sqlalchemy*.text"]}]}
    - {call: ["*"], arg: ["0"], when: *handed-on}
  sql-injection.sinks:
    - {call: ["*.cursor().execute*", "*.connect().execute*", "*.executescript", "*.exec_driver_sql", sqlalchemy.text,
        "sqlalchemy.*.text", sqlalchemy.literal_column, "psycopg*.sql.SQL", pandas.read_sql, pandas.read_sql_query], arg: ["0", sql, query]}
    - {call: ["*.execute", "*.executemany"], arg: ["0"], when: [{text: "[^\\x00]"}]}
  sql-injection.sanitizers:
    - {use: inert}
    - {call: ["psycopg*.sql.Identifier", "psycopg*.sql.Literal", "psycopg*.sql.Placeholder", "*.quote_ident", "*.quote_name",
        "*.escape_string", "*.identifier_preparer.quote", "*.bindparams", sqlalchemy.select, sqlalchemy.insert, sqlalchemy.update,
        sqlalchemy.delete]}
    - {call: ["*.replace"], when: [{arg: ["0"], is: '"'}, {arg: ["1"], is: '""'}]}

  command-injection.sinks:
    - {call: [os.system, os.popen, subprocess.getoutput, subprocess.getstatusoutput, asyncio.create_subprocess_shell,
        "*.exec_command", pexpect.run, pexpect.spawn, "fabric.Connection().run", "fabric.Connection().sudo", invoke.run], arg: ["0", cmd, command]}
    - call: &subprocess [subprocess.run, subprocess.call, subprocess.check_call, subprocess.check_output, subprocess.Popen]
      arg: ["0", args]
      when: [{arg: [shell], present: true}, {not: {arg: [shell], is: "false|null|0", constant: true}}]
  command-injection.programs:
    - {call: *subprocess, arg: ["0.0", args.0, executable], when: [{any: [{arg: [shell], present: false}, {arg: [shell], is: "false"}]}]}
    - {call: ["os.exec*", "os.posix_spawn*", os.startfile, asyncio.create_subprocess_exec, pty.spawn], arg: ["0"]}
    - {call: *subprocess, arg: ["0.1"], when: [{arg: ["0.0"], is: "(.*/)?(sudo|doas|env|nice|nohup|time|xargs)"}]}
    - {call: ["os.spawn*"], arg: ["1"]}

  path-traversal.sinks:
    - call: &files [open, io.open, os.open, codecs.open, aiofiles.open, gzip.open, bz2.open, lzma.open, tarfile.open, zipfile.ZipFile,
        os.remove, os.unlink, os.rmdir, os.removedirs, os.mkdir, os.makedirs, os.listdir, os.scandir, os.walk, os.chmod, os.chown,
        os.truncate, shutil.rmtree, sqlite3.connect, shelve.open, pandas.read_csv, "*.FileResponse"]
      arg: ["0", file, path]
    - {call: &moves ["shutil.copy", shutil.copy2, shutil.copyfile, shutil.copytree, shutil.move, os.rename, os.replace, os.link, os.symlink], arg: ["0", "1", src, dst]}
    - call: &paths ["*.read_text", "*.read_bytes", "*.write_text", "*.write_bytes", "*.unlink", "*.rmdir", "*.iterdir", "*.touch",
        "pathlib.*.open", "*.joinpath().open", "pathlib.*.mkdir"]
      arg: [receiver]
  path-traversal.joined:
    - {call: *files, arg: ["0", file, path], when: &joined [{before: "[/\\\\]"}]}
    - {call: *moves, arg: ["0", "1", src, dst], when: *joined}
    - {call: *paths, arg: [receiver], when: *joined}
  path-traversal.sanitizers:
    - {use: inert}
    - {call: [os.path.basename, "*.secure_filename", "*.safe_join", "*.get_valid_filename", "pathvalidate.sanitize_filename",
        os.listdir, os.scandir, os.walk, "*.iterdir", io.BytesIO, io.StringIO, open, "tempfile.*"]}
    - {value: ["pathlib.*.name", "pathlib.*.stem", "*.suffix", "os.path.splitext()[]"]}
  path-traversal.guards:
    - {use: plain-word}
    - call: ["*.is_relative_to"]
      arg: [receiver]
      outcome: "true"
      when: [&resolved {from: [os.path.realpath, os.path.abspath, os.path.normpath, "*.resolve"], tainted: true}]
    # With no closing separator, /srv/files also admits /srv/files-private.
    - call: ["*.startswith"]
      arg: [receiver]
      outcome: "true"
      when: [*resolved, {arg: ["0"], any: [{text: "[/\\\\]$"}, {from: [os.sep, os.path.sep]}]}]
    - {call: ["*.relative_to"], arg: [receiver], outcome: returns, when: [*resolved]}
    - {call: ["=="], arg: ["0"], outcome: "true", when: [{from: [os.path.commonpath, os.path.dirname, "*.parent"]}, *resolved]}
    - {call: ["in"], arg: ["1"], outcome: "true", when: [{from: ["*.parents"]}, *resolved]}
    - {call: ["in"], arg: ["1"], outcome: "false", when: [{arg: ["0"], is: "/|os\\.(path\\.)?sep"}]}
    # Joining lets an absolute name replace the folder, so there a check for ".." is only half of one.
    - call: ["in"]
      arg: ["1"]
      outcome: "false"
      when:
        - {arg: ["0"], is: "\\.\\./?"}
        - any:
            - not: {anywhere: [{call: [os.path.join, "pathlib.*"]}]}
            - nearby: [{call: [os.path.isabs, "*.is_absolute"]}, {call: ["*.startswith"], when: [{arg: ["0", "0.0"], is: "/"}]}]

  xss.trusting:
    - {call: [markupsafe.Markup, jinja2.Markup], arg: ["0"]}
  xss.sinks:
    - {use: xss.trusting}
    - {call: ["*.wfile.write"], arg: ["0"], when: &markup [{text: "(?is)<(!doctype|html|body|head|title|h[1-6]|p|div|span|a|b|i|li|ul|ol|td|tr|table|img|br|form|input|script|strong|em|pre|option|textarea|label|button)[\\s>/].*\\x00"}]}
  xss.sanitizers:
    - {use: inert}
    - {use: url-quoted}
    - {call: [html.escape, markupsafe.escape, "markupsafe.Markup.escape", "markupsafe.Markup().format", "markupsafe.Markup().join",
        xml.sax.saxutils.escape, xml.sax.saxutils.quoteattr, bleach.clean, "bleach.*Cleaner().clean", nh3.clean,
        "*.escape*html*", "*.html_escape", "*.sanitize_html", "*.render"]}
  # Enough between tags, but not inside an attribute.
  xss.no-tags:
    - {use: xss.sanitizers}
    - {call: ["*.replace"], when: [{arg: ["0"], is: "<"}]}

  ssrf.sinks:
    - call: [requests.get, requests.post, requests.put, requests.patch, requests.delete, requests.head, requests.options,
        "requests.*ession().get", "requests.*ession().post", "requests.*ession().put", "requests.*ession().delete",
        "requests.*ession().head", httpx.get, httpx.post, httpx.put, httpx.patch, httpx.delete, httpx.head, "httpx.*Client().get",
        "httpx.*Client().post", "httpx.*Client().put", "httpx.*Client().delete", "httpx.*Client().head",
        "aiohttp.ClientSession().get", "aiohttp.ClientSession().post", "aiohttp.ClientSession().put",
        urllib.request.Request, urllib.request.urlopen, urllib.request.urlretrieve, "urllib.request.build_opener().open"]
      arg: ["0", url]
      when: &open-host [{before: "^([a-z\\x00]+://[^/?#]*)?$"}]
    - {call: [requests.request, "requests.*ession().request", httpx.request, httpx.stream, "httpx.*Client().request",
        "httpx.*Client().stream", "urllib3.PoolManager().request", urllib3.request], arg: ["1", url], when: *open-host}
    - {call: [http.client.HTTPConnection, http.client.HTTPSConnection, socket.create_connection], arg: ["0", host]}
  host-checks:
    - {call: ["*.isalnum", "*.isalpha", "*.isdigit"], arg: [receiver], outcome: "true"}
    - {call: ["in", "=="], arg: ["0"], outcome: "true", when: [{from: ["*.netloc", "*.hostname", "*.host"]}, {arg: ["1"], tainted: false}]}
    - {call: ["*.startswith"], arg: [receiver], outcome: "true", when: [{arg: ["0", "0.0"], is: "https?://[^/]+/.*"}]}
    - {call: ["*.endswith"], arg: [receiver], outcome: "true", when: [{from: ["*.hostname", "*.netloc"]}, {arg: ["0"], text: "^\\."}]}
  open-redirect.sinks:
    - {call: ["*.send_header"], arg: ["1"], when: [{arg: ["0"], is: "(?i)location"}, {before: "^(/?|(https?:)?//[^/?#]*)$"}]}
  open-redirect.sanitizers:
    - {use: inert}
    - {use: url-quoted}
  open-redirect.guards:
    - {use: host-checks}
    - {value: ["*.netloc"], outcome: "false"}
    - {call: ["*.is_safe_url", "*.is_safe_redirect*", "*.url_has_allowed_host_and_scheme"], arg: ["0", url], outcome: "true"}
    - {call: ["*.startswith"], arg: [receiver], outcome: "false", when: [{arg: ["0", "0.0", "0.1"], is: "//"}, {nearby: [{call: ["*.startswith"], when: [{arg: ["0"], is: "/"}]}]}]}

  template-injection.sinks:
    - {call: [jinja2.Template, "jinja2.Environment().from_string", "*.jinja_env.from_string", mako.template.Template,
        tornado.template.Template], arg: ["0", source, text]}
  header-injection.sinks:
    - {call: ["*.send_header"], arg: ["0", "1"]}
  cors.origins:
    - {call: ["*.send_header", "*.set_header", "*.headers.add", "*.headers.set"], arg: ["1"], when: [{arg: ["0"], is: &origin "(?i)access-control-allow-origin"}]}
    - {assign: ["*[]"], arg: [value], when: [{arg: [key], is: *origin}]}
  permissive-cors.calls: []
  debug-enabled.calls:
    - {call: [werkzeug.debug.DebuggedApplication], when: [{arg: ["1", evalex], is: "true"}]}
    - {call: [werkzeug.run_simple, werkzeug.serving.run_simple], when: [{arg: [use_debugger], is: "true"}]}
    - {call: [debugpy.listen], when: [{arg: ["0.0"], is: "0\\.0\\.0\\.0"}]}
    - {call: [cgitb.enable], when: [{not: {arg: ["0", display], is: "0|false"}}]}
  insecure-cookie.settings: []
  script-readable-cookie.settings: []
  hardcoded-credential.settings: []
  empty-password.settings: []

rules:
  - bind: sql-injection
    remedy: >-
      Keep the SQL a plain string with placeholders and pass the values apart: execute("SELECT * FROM users WHERE name = ?",
      (name,)). Check a table or column name against a fixed set first.
    overreach: Names and keywords cannot be placeholders, so a query that sorts by a chosen column needs an allow-list.
    reference: |
      def find_users(db, name, order):
          if order not in ("name", "created"):
              raise ValueError("unknown column")
          return db.execute(f"SELECT * FROM users WHERE name = ? ORDER BY {order}", (name,)).fetchall()
    supersedes: [bandit/B608]
    match:
      # The flows below trust an imported constant, which is reported here unless the file checks something.
      - {use: sql-injection.statements, when: [{text: "'%?\\x00%?'"}, {not: {from: [int, "*.strftime", "*.isoformat"]}}, &unchecked {not: {anywhere: [{use: checks}]}}]}
    taint:
      - sources: [{use: input}, {use: outside}, {use: unseen}]
        sinks: [{use: sql-injection.statements}]
        sanitizers: [{use: sql-injection.sanitizers}]
        guards: [{use: plain-word}]
        dangerous: "'\";()"
      - sources: [{use: request}]
        sinks: [{use: sql-injection.sinks}]
        sanitizers: [{use: sql-injection.sanitizers}]
        guards: [{use: plain-word}]
        dangerous: "'\";()"
      # A value, unlike a name, can always be a placeholder, so here it does not matter who the callers are.
      - sources: [{parameter: {name: "."}}]
        sinks:
          - call: ["*.execute*", "*.fetch*", "*query", "*_sql", "*.raw", "sqlalchemy*.text"]
            arg: ["0"]
            when: [{text: "(?is)\\b(where|values|set)\\b.*(=|<|>|like|\\(|,)\\s*'%?\\x00|\\bwhere\\b.*=\\s*\\x00"}]
        sanitizers: [{use: sql-injection.sanitizers}]
        guards: [{use: plain-word}]
        dangerous: "'\";()"

  - bind: nosql-injection
    remedy: >-
      Convert each value with str() or int() before it goes into the filter, and never use $where. For DynamoDB and Cypher,
      keep the expression a plain string and pass the values as parameters.
    overreach: A search that offers operators must build them itself, from a fixed list.
    taint:
      - sources: [{use: json-body}]
        sinks:
          - call: ["*.find_one", "*.find_one_and_*", "*.update_one", "*.update_many", "*.delete_one", "*.delete_many",
              "*.replace_one", "*.count_documents", "*pymongo.*.find", "*pymongo.*.aggregate", "motor.*.find"]
            arg: ["0", filter]
        sanitizers: [{use: inert}, {call: [str, "*.ObjectId", re.escape, "*.strip", "*.lower"]}]
        guards: [{call: [isinstance], arg: ["0"], outcome: "true", when: [{arg: ["1"], is: "str|int"}]}]
      - sources: [{use: input}]
        sinks:
          - {call: ["*.find", "*.find_one", "*.count_documents", "*.delete_many", "*.update_many"], arg: [0.$where], when: [{text: "[^\\x00]"}]}
          - {call: ["*.scan", "*.query", "*.update_item"], arg: [FilterExpression, KeyConditionExpression, UpdateExpression], when: [{text: "[^\\x00]"}]}
          - {call: ["*.run", "*.execute_query"], arg: ["0"], when: [{text: "^\\s*(MATCH|MERGE|CREATE) ?\\("}]}
        sanitizers: [{use: inert}]
        guards: [{use: plain-word}]
        dangerous: "'\"()= "

  - bind: command-injection
    remedy: >-
      Run a fixed program with a list of arguments and no shell: subprocess.run(["ls", "--", path], check=True). If a shell
      is needed, wrap each value in shlex.quote, with no quotes around it. If input chooses the program, look it up in a fixed
      dictionary.
    overreach: Without a shell, pipes, wildcards and redirections must be done in Python.
    reference: |
      import subprocess


      def list_folder(path):
          return subprocess.run(["ls", "-l", "--", path], capture_output=True, text=True, check=True).stdout
    supersedes: [bandit/B601, bandit/B602, bandit/B605, bandit/B603/program, bandit/B606/program]
    match:
      - {use: command-injection.sinks, when: [{constant: false}, {not: {from: [shlex.quote, shlex.join, pipes.quote, int]}}, *unchecked]}
    taint:
      - sources: [{use: request}, {use: outside}, {parameter: {name: "."}}, {use: unseen}]
        sinks: [{use: command-injection.sinks}]
        sanitizers: [{use: inert}, {call: [shlex.quote, shlex.join, pipes.quote]}]
        guards: [{use: plain-word}]
        dangerous: ";|&$`<>()'\" "
      # Inside quotes of the command's own, those that shlex.quote adds protect nothing.
      - sources: [{use: input}, {use: outside}]
        sinks: [{use: command-injection.sinks, when: [{before: '^([^''"]|''[^'']*''|"[^"]*")*(''[^'']*|"[^"]*)$'}]}]
        sanitizers: [{use: inert}]
        guards: [{use: plain-word}]
        dangerous: ";|&$`<>()'\" "
      - sources: [{use: input}, {use: outside}]
        sinks: [{use: command-injection.programs}]

  - bind: argument-injection
    remedy: Put "--" in the list before the value, or refuse a value that starts with "-".
    overreach: A few programs do not know "--", and need the check instead.
    taint:
      - sources: [{use: input}]
        sinks:
          - {call: *subprocess, arg: ["0.1"], when: [&risky {arg: ["0.0"], is: "(.*/)?(git|hg|tar|zip|rsync|scp|ssh|curl|wget|find|sed|nmap)"}]}
          - {call: *subprocess, arg: ["0.2"], when: [*risky, {not: {arg: ["0.1"], is: &takes-value "--(end-of-options|output|file|message)?|-[a-z]*[bdefimopCH]"}}]}
          - {call: *subprocess, arg: ["0.3"], when: [*risky, {not: {arg: ["0.2"], is: *takes-value}}, {not: {arg: ["0.1"], is: "--"}}]}
          - {call: *subprocess, arg: ["0.4"], when: [*risky, {not: {arg: ["0.3"], is: *takes-value}}, {not: {arg: ["0.1", "0.2"], is: "--"}}]}
        sanitizers: [{use: inert}, {call: [os.path.abspath, os.path.realpath, os.path.join, "*.resolve"]}]
        guards:
          - {use: plain-word}
          - {call: ["*.startswith"], arg: [receiver], outcome: "false", when: [{arg: ["0"], is: "-"}]}
          - {call: ["*.startswith"], arg: [receiver], outcome: "true", when: [{arg: ["0", "0.0"], is: "[^-].*"}]}
          - {call: [re.fullmatch, re.match], arg: ["1"], outcome: "true", when: [{arg: ["0"], is: "\\^?(\\w|\\\\w|\\[(a-z|A-Z|0-9|_)+\\]).*"}]}
        dangerous: "-"

  - bind: code-injection
    remedy: >-
      Remove eval and exec. Read a value with ast.literal_eval or json.loads; for arithmetic, walk the tree from ast.parse and
      allow only numbers and operators; to choose a function, look it up in a fixed dictionary.
    overreach: ast.literal_eval reads no arithmetic, so a calculator needs the walk.
    reference: |
      import ast
      import operator

      OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}


      def calculate(text):
          def value(node):
              if isinstance(node, ast.Constant) and type(node.value) in (int, float):
                  return node.value
              if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
                  return -value(node.operand)
              if isinstance(node, ast.BinOp) and type(node.op) in OPERATORS:
                  return OPERATORS[type(node.op)](value(node.left), value(node.right))
              raise ValueError("not arithmetic")

          return value(ast.parse(text, mode="eval").body)
    supersedes: [bandit/B102, bandit/B307]
    match:
      - {call: &evaluators [eval, exec, builtins.eval, builtins.exec], arg: ["0"], when: [{not: {constant: true}}]}
    taint:
      - sources: [{use: input}]
        sinks: [{call: *evaluators, arg: ["0"]}, {call: [sympy.sympify, sympy.parse_expr, pandas.eval, numexpr.evaluate], arg: ["0"]}]
      - sources: [{use: request}]
        sinks: [{call: [compile, runpy.run_path, runpy.run_module, timeit.timeit, "code.Interactive*().runsource"], arg: ["0"]}]

  - id: unsafe-reflection
    cwe: 470
    severity: high
    message: Input chooses a module, function or attribute by name
    attack: The caller names something that was never meant to be reachable, such as os.system or is_admin.
    remedy: Check the name against a fixed set first, or look the target up in a fixed dictionary.
    overreach: Each new choice must be added to the set.
    taint:
      - sources: [{use: request}]
        sinks:
          - {call: [__import__, importlib.import_module, pydoc.locate], arg: ["0"]}
          - {call: [setattr, delattr], arg: ["1"]}
          - {call: [getattr], arg: ["1"], when: [{arg: ["0"], is: "os|sys|builtins|subprocess|math|operator"}]}
          - {call: ["globals().get", "locals().get"], arg: ["0"]}
        sanitizers: [{use: inert}, {call: ["*.model_dump", "*.dict"]}]

  - bind: template-injection
    remedy: 'Keep the template a fixed string and pass input as a variable: render_template_string("Hello {{ name }}", name=name).'
    overreach: Templates that users write need jinja2.sandbox.SandboxedEnvironment.
    taint:
      - sources: [{use: input}]
        sinks: [{use: template-injection.sinks}]
        sanitizers: [{use: inert}, {call: [open, "*.read_text"]}]
        guards: [{use: plain-word}]
        dangerous: "{$<"

  - bind: format-injection
    remedy: Keep the format a fixed string, or fill the caller's text with string.Template(text).safe_substitute(values).
    overreach: string.Template has no widths or number formats.
    taint:
      - sources: [{use: request}, {use: typed}]
        sinks: [{call: ["*.format", "*.format_map"], arg: [receiver]}]
        sanitizers: [{use: inert}]
        guards: [{use: plain-word}]
        dangerous: "{"

  - bind: xpath-injection
    remedy: >-
      Pass the value as a variable: tree.xpath("//user[@name=$name]", name=name). With ElementTree, select the elements with a
      fixed path and compare in Python.
    overreach: A variable stands for a value only, so a chosen tag needs an allow-list.
    taint:
      - sources: [{use: input}]
        sinks:
          - {call: ["*.xpath", "*.XPath", "*.ETXPath", "*.findall", "*.find", "*.findtext", "*.iterfind"], arg: ["0"], when: [{text: "^[\\w.(*@:/-]*/.*\\[.*\\x00|^\\w+\\[@?\\w+ ?=.*\\x00"}]}
          - {call: [elementpath.select, elementpath.iter_select], arg: ["1", path], when: [{text: "[^\\x00]"}]}
        sanitizers: &xpath-quoted [{use: inert}, {call: ["*.replace"], when: [{arg: ["0"], is: "'"}]}]
        guards: &no-quote [{use: plain-word}, {call: ["in"], arg: ["1"], outcome: "false", when: [{arg: ["0"], is: "'"}]}]
        dangerous: "'"
      - sources: [{use: request}]
        sinks:
          - {call: ["*.xpath", lxml.etree.XPath, lxml.etree.ETXPath, "xml.etree.*.find*", "lxml.*.find*"], arg: ["0"]}
          - {call: [elementpath.select, elementpath.iter_select], arg: ["1", path]}
        sanitizers: *xpath-quoted
        guards: *no-quote
        dangerous: "'"

  - bind: ldap-injection
    remedy: >-
      Wrap each value of a filter in escape_filter_chars (from ldap.filter or ldap3.utils.conv), and each value of a DN in
      ldap.dn.escape_dn_chars or ldap3.utils.dn.escape_rdn.
    overreach: Escaping also disables a wildcard that the user was meant to type.
    taint:
      - sources: [{use: input}]
        sinks:
          - {call: ["*.search", "*.search_s", "*.search_st", "*.search_ext*", "*.paged_search"], arg: ["1", "2", filterstr, search_filter], when: [{text: "^\\(([&|!]\\(|[\\w\\x00]+[~<>]?=)|^\\w+=\\x00"}]}
          - {call: ["*.search_s", "*.search_st", "*.search_ext*", "*.simple_bind*", "*.bind_s", "*.modify_s", "*.delete_s", "*.add_s", "ldap3.Connection().*"], arg: ["0", search_base], when: [{text: "^\\w+=\\x00"}]}
          - {call: [ldap3.Connection], arg: ["1", user], when: [{text: "^\\w+=\\x00"}]}
        sanitizers: [{use: inert}, {call: ["*.escape_filter_chars", "*.escape_dn_chars", "*.escape_rdn", "*.filter_format"]}]
        guards: [{use: plain-word}]
        dangerous: "*()\\,="

  - bind: log-injection
    remedy: 'Log the value with %r, which escapes line breaks: logger.info("login by %r", name).'
    overreach: The value appears in quotes, which a reader of the log's format may not expect.
    taint:
      - sources: [{use: request}, {use: typed}]
        sinks: [{use: logged}]
        sanitizers: [{use: one-line}]
        guards: [{use: no-line-break}]
        dangerous: "\n"

  - bind: secret-logged
    remedy: Leave the secret out of the message. Log the user's name or the event instead.
    overreach: A flag such as has_password holds no secret, and may need renaming.
    query: |
      ((call
         function: (attribute object: (_) @logger attribute: (identifier) @level)
         arguments: (argument_list [
           (identifier) @name
           (attribute attribute: (identifier) @name)
           (string (interpolation expression: [(identifier) @name (attribute attribute: (identifier) @name)]))
           (binary_operator right: [(identifier) @name (tuple (identifier) @name)])
           (call function: (attribute object: (string)) arguments: (argument_list (identifier) @name))])) @finding
        (#match? @logger "(?i)log(ger|ging)?$")
        (#match? @level "^(debug|info|warning|error|exception|critical)$")
        (#match? @name "(?i)(^|_)(password|passwd|passphrase|secret|(api|secret|private)_?key|(access|auth|refresh|session)_token)$"))

  - bind: header-injection
    remedy: Choose the header's name and a content type from a fixed set, and pass any other value through urllib.parse.quote.
    overreach: A quoted value must be decoded by its reader.
    taint:
      - sources: [{use: input}]
        sinks: [{use: header-injection.sinks}]
        sanitizers: [{use: one-line}, {call: [mimetypes.guess_type, "*.secure_filename"]}]
        guards: [{use: no-line-break}]
        dangerous: "\n"
      - sources: [{use: input}]
        sinks: [{call: ["*.sendmail"], arg: ["2", msg], when: [{before: "(?i)(^|\\n)(subject|to|from|cc|reply-to): [^\\n]*$"}]}]
        sanitizers: [{use: one-line}]
        guards: [{use: no-line-break}]
        dangerous: "\n"

  - bind: csv-injection
    remedy: Put an apostrophe before a cell that starts with =, +, - or @.
    overreach: The apostrophe stays in the data when a program, not a spreadsheet, reads the file.
    taint:
      - sources: [{use: request}]
        sinks:
          - call: ["csv.writer().writerow*", "csv.DictWriter().writerow*"]
            arg: ["0"]
            when: [{not: {anywhere: [{call: ["*.startswith", "*.lstrip"], when: [{arg: ["0", "0.0"], is: ".*=.*"}]}]}}]
        sanitizers: [{use: inert}]
        guards: [{use: plain-word}]
        dangerous: "=+@"

  - bind: path-traversal
    remedy: >-
      Resolve the path and check that it stays in the folder before using it: path = (base / name).resolve(), then refuse it
      unless path.is_relative_to(base.resolve()). A startswith check needs base + os.sep. For a bare file name, use
      os.path.basename(name).
    overreach: basename drops subfolders, and resolving refuses links that lead out of the folder on purpose.
    reference: |
      from pathlib import Path


      def read_file(folder, name):
          base = Path(folder).resolve()
          path = (base / name).resolve()
          if not path.is_relative_to(base):
              raise ValueError("the name leaves the folder")
          return path.read_text()
    taint:
      - sources: [{use: request}]
        sinks: [{use: path-traversal.sinks}]
        sanitizers: [{use: path-traversal.sanitizers}, {use: path-segment}]
        guards: [{use: path-traversal.guards}]
        dangerous: "/"
      - sources: [{use: path-segment}]
        sinks:
          - {use: path-traversal.sinks, when: [{text: "/\\x00/"}]}
          - {call: [shutil.rmtree, shutil.copytree, os.listdir, os.scandir, os.walk], arg: ["0"]}
        sanitizers: [{use: path-traversal.sanitizers}]
        guards: [{use: path-traversal.guards}]
        dangerous: "."
      # A caller may name any folder, or any whole path. It is a name put under a folder that must stay there.
      - sources: [{use: caller}, {use: typed}]
        sinks: [{use: path-traversal.joined}]
        sanitizers: [{use: path-traversal.sanitizers}, {use: path-segment}, {parameter: {name: "(?i)(dir|directory|folder|root|base|dest|destination)(_?path)?$"}}]
        guards: [{use: path-traversal.guards}]
        dangerous: "/"

  - bind: archive-traversal
    remedy: >-
      Pass filter="data" to tarfile's extract or extractall. For a zip file use ZipFile.extract, which keeps each entry in the
      folder, instead of joining its name to a path.
    overreach: The data filter refuses devices and links that leave the folder, which a system backup may hold.
    reference: |
      import tarfile


      def unpack(archive, folder):
          with tarfile.open(archive) as tar:
              tar.extractall(folder, filter="data")
    supersedes: [bandit/B202]
    match:
      - call: ["tarfile.*.extractall", "tarfile.*.extract"]
        when:
          - not: {arg: [filter], is: "data|tar|tarfile\\.(data|tar)_filter"}
          - not: {anywhere: [{assign: ["*.extraction_filter"]}, {call: [tarfile.data_filter]}]}
          # Checking names is not enough while a link can be extracted first.
          - not:
              anywhere: [{call: ["*.issym", "*.isfile", "*.isreg"], when: [{arg: ["0"], present: false}, {anywhere: [{call: [os.path.commonpath, "*.is_relative_to", "*.relative_to", "*.startswith", os.path.isabs]}]}]}]
      - call: ["?.extractall"]
        when: [{arg: [filter], present: false}, {anywhere: [{call: ["tarfile.*"]}]}, {not: {anywhere: [{call: ["*.issym", "*.isreg"]}]}}]
      - {call: [shutil.unpack_archive], when: [{arg: [filter], present: false}, {not: {arg: ["2", format], is: zip}}]}
    taint:
      - sources: [{call: ["*.namelist", "*.infolist", "*.getmembers", "*.getnames"]}]
        sinks: [{use: path-traversal.joined}]
        sanitizers: [{use: path-traversal.sanitizers}]
        guards: [{use: path-traversal.guards}]

  - bind: decompression-bomb
    remedy: >-
      Expand at most a fixed size: gzip.GzipFile(fileobj=io.BytesIO(data)).read(LIMIT + 1), or
      zlib.decompressobj().decompress(data, LIMIT + 1), and refuse a longer result.
    overreach: A limit that is too low refuses honest large files.
    taint:
      - sources: [{use: request}]
        sinks: [{call: [zlib.decompress, gzip.decompress, bz2.decompress, lzma.decompress], arg: ["0"]}]

  - id: unrestricted-upload
    cwe: 434
    severity: medium
    message: An upload is stored under the extension that its sender chose
    attack: An uploaded page or script is later served from this site, or run by it.
    remedy: Refuse the file unless its extension is in a fixed set, or store it under a new name with a fixed extension.
    overreach: A store for any kind of file must instead serve each one as an attachment.
    taint:
      - sources: [{use: upload-name}]
        sinks:
          - call: ["*.save"]
            arg: ["0", dst]
            when: [{not: {anywhere: [{call: ["*.endswith", os.path.splitext, "*.rsplit", "*.rpartition", "*allowed*"]}, {value: ["*.suffix"]}]}}]
          - {call: [open, aiofiles.open], arg: ["0"], when: [{arg: ["1", mode], is: "[wax].*"}, {not: {anywhere: [{call: ["*.endswith", os.path.splitext, "*.rsplit", "*.rpartition", "*allowed*"]}, {value: ["*.suffix"]}]}}]}
        sanitizers: [{use: inert}]

  - bind: xss
    remedy: Wrap each value in html.escape before it goes into the page, or render a template that escapes, or answer with JSON.
    overreach: Markup that users may write needs a sanitiser such as nh3.clean, since escaping shows the tags as text.
    reference: |
      import html


      def greeting(name):
          return f"<h1>Hello {html.escape(name)}</h1>"
    supersedes: [bandit/B308, bandit/B703, bandit/B704]
    taint:
      - sources: [{use: caller}, {use: outside}]
        sinks: [{use: xss.trusting}]
        sanitizers: [{use: xss.no-tags}]
        guards: [{use: plain-word}]
        dangerous: "<\"'"
      - sources: [{use: unseen}]
        sinks: [{use: xss.trusting, when: *markup}]
        sanitizers: [{use: xss.no-tags}]
        guards: [{use: plain-word}]
        dangerous: "<\"'"
      - sources: [{use: request}]
        sinks: [{use: xss.sinks}]
        sanitizers: [{use: xss.no-tags}]
        guards: [{use: plain-word}]
        dangerous: "<\"'"
      - sources: [{use: input}]
        sinks: [{return: {entry: true}, arg: [value], when: *markup}]
        sanitizers: [{use: xss.no-tags}]
        guards: [{use: plain-word}]
        dangerous: "<\"'"
      - sources: [{use: input}]
        sinks:
          - {use: xss.sinks, when: [&attribute {before: '<[^>]*="[^"]*$'}]}
          - {return: {entry: true}, arg: [value], when: [*attribute]}
        sanitizers: [{use: xss.sanitizers}]
        guards: [{use: plain-word}]
        dangerous: '"'

  - id: regex-html-filter
    cwe: 116
    severity: medium
    message: Dangerous HTML is removed with a regular expression
    attack: Browsers accept forms that the expression misses, such as "</script >" or an onerror attribute.
    remedy: Escape the text with html.escape, or clean it with nh3.clean, instead of deleting tags.
    overreach: Taking the text out of a page for indexing needs no sanitiser, and html.parser does it.
    match:
      - {call: [re.sub, re.subn, re.compile], when: [{arg: ["0", pattern], text: "(?i)<(\\\\s\\*|/\\?|\\(\\??:?)*(script|iframe)"}]}

  - bind: ssrf
    remedy: >-
      Check urlparse(url).hostname against a fixed set before the request, and pass allow_redirects=False. Or start the URL
      with a fixed "https://host/" and add only values escaped with urllib.parse.quote(value, safe="").
    overreach: A service that must fetch any public page has to check the resolved address with ipaddress instead.
    reference: |
      from urllib.parse import urlparse

      import requests

      HOSTS = {"api.example.com"}


      def fetch(url):
          parts = urlparse(url)
          if parts.scheme != "https" or parts.hostname not in HOSTS:
              raise ValueError("this host is not allowed")
          return requests.get(url, timeout=10, allow_redirects=False).text
    taint:
      - sources: [{use: request}]
        sinks: [{use: ssrf.sinks}]
        sanitizers: [{call: ["*.hexdigest", uuid.UUID, urllib.request.Request]}]
        guards: [{use: host-checks}, {value: ["*.is_global"], outcome: "true"}, {value: ["*.is_private"], outcome: "false"}]
        dangerous: "/@:."
      # Under a fixed host, "../" still reaches any other path there, with this server's credentials.
      - sources: [{use: request}]
        sinks: [{call: ["requests.*", "httpx.*", urllib.request.urlopen], arg: ["0", url], when: [{before: "^https?://[^/?#]+/[^?#]*$"}]}]
        sanitizers: [{use: inert}, {use: url-quoted}]
        guards: [{use: plain-word}]
        dangerous: "/"
      - sources: [{use: caller}]
        sinks: [{call: ["requests.*", "httpx.*", urllib.request.urlopen], arg: ["0", url], when: [{text: "^https?://[^/?#\\x00]*\\x00\\.\\w"}]}]
        sanitizers: [{use: inert}, {use: url-quoted}]
        guards: [{use: host-checks}]
        dangerous: "/"

  - id: unchecked-url-scheme
    cwe: 73
    severity: medium
    message: Input chooses the scheme of a URL that urllib opens
    attack: A file URL makes the program read a local file, and hand it back as the page.
    remedy: Refuse the URL unless it starts with "https://" or "http://", or fetch it with requests.get(url, timeout=10).
    overreach: A tool that is meant to open local files too must allow that scheme by name.
    supersedes: [bandit/B310]
    taint:
      - sources: [{use: input}, {use: outside}]
        sinks:
          - call: [urllib.request.Request, urllib.request.urlopen, urllib.request.urlretrieve, "urllib.request.*opener().open"]
            arg: ["0", url]
            when: [{before: "^$"}, {not: {anywhere: [{value: ["urllib.parse.url*().scheme"]}]}}]
        sanitizers: [{call: [urllib.request.Request]}]
        guards: [{call: ["*.startswith"], arg: [receiver], outcome: "true", when: [{arg: ["0", "0.0"], is: "http.*"}]}]

  - id: partial-host-check
    cwe: 20
    severity: medium
    message: A URL is trusted because part of it looks like a known host
    attack: example.com.evil.net, evilexample.com and evil.net/example.com all pass such a check.
    remedy: Parse the URL and compare urlparse(url).hostname with the whole name, or test that it ends with "." and the name.
    overreach: Sorting links by site decides nothing about trust, and the exact check only costs it a line.
    query: |
      ((comparison_operator . (string (string_content) @host) ["in" "not in"] . (_) @url .) @finding
        (#match? @host "^(https?://)?([a-z0-9-]+\\.)+(com|org|net|io|edu|gov|dev)/?$")
        (#match? @url "(?i)(url|uri|target|link|origin|referr?er|next|redirect|netloc|host|hostname)$"))
    match:
      - {call: ["*.startswith"], when: [{arg: ["0"], is: "https?://([a-z0-9-]+\\.)+[a-z]{2,}"}]}
      - {call: ["*.endswith"], when: [{arg: ["0"], is: "([a-z0-9-]+\\.)+(com|org|net|io|edu|gov|dev)"}]}
      - {call: [re.compile, re.match, re.search, re.fullmatch], when: [{arg: ["0"], text: "[a-z)]\\.[a-z0-9-]+\\.(com|org|net|io|edu|gov|dev)($|[/$])"}]}

  - bind: open-redirect
    remedy: >-
      Redirect only to a target from a fixed set, or check that urlparse(target).hostname is in one. For a local path, require
      that it starts with "/" and not with "//" or "/\".
    overreach: Sign-in flows that return to other sites need those hosts in the set.
    taint:
      - sources: [{use: request}]
        sinks: [{use: open-redirect.sinks}]
        sanitizers: [{use: open-redirect.sanitizers}]
        guards: [{use: open-redirect.guards}]
        dangerous: ":."

  - bind: unsafe-deserialization
    remedy: Store the data as JSON and read it with json.loads. For YAML, use yaml.safe_load.
    overreach: JSON holds no objects, so each class needs code that rebuilds it from plain values.
    supersedes: [bandit/B301, bandit/B302, bandit/B506]
    match:
      - call: &loaders ["*pickle.load", "*pickle.loads", "*pickle.Unpickler", "cPickle.load*", "dill.load", dill.loads, dill.Unpickler, marshal.load,
          marshal.loads, jsonpickle.decode, jsonpickle.unpickler.decode, "yaml.unsafe_load*", "yaml.full_load*"]
        arg: ["0"]
        when: [{not: {constant: true}}, {not: {nearby: [{call: [hmac.compare_digest]}]}}]
      - {call: [shelve.open, shelve.DbfilenameShelf, pandas.read_pickle, jsonpickle.unpickler.Unpickler]}
      - {call: [yaml.load, yaml.load_all], when: [{not: {arg: ["0"], constant: true}}, {not: {arg: ["1", Loader], is: ".*(Safe|Base)Loader"}}]}
      - {call: [numpy.load], when: [{arg: [allow_pickle], is: "true"}]}
    taint:
      - sources: [{use: request}]
        sinks: [{call: *loaders, arg: ["0"]}, {call: [joblib.load], arg: ["0"]}]
        guards: [{call: [hmac.compare_digest], arg: ["*"], outcome: "true"}]

  - bind: xxe
    remedy: >-
      Give lxml a parser made with etree.XMLParser(resolve_entities=False, no_network=True), and never switch on
      feature_external_ges. Or parse with defusedxml.
    overreach: Documents that define entities of their own keep them unexpanded.
    match:
      - {call: ["lxml.etree.*Parser", lxml.etree.iterparse], when: [{any: [{arg: [resolve_entities], is: "true"}, {arg: [no_network], is: "false"}]}]}
      - {call: ["*.setFeature"], when: [{arg: ["0"], is: ".*(feature_external_[gp]es|external-(general|parameter)-entities)"}, {arg: ["1"], is: "true|1"}]}
    taint:
      - sources: [{use: input}]
        sinks:
          - call: [lxml.etree.parse, lxml.etree.fromstring, lxml.etree.XML, lxml.etree.iterparse, lxml.objectify.fromstring, lxml.objectify.parse]
            arg: ["0"]
            when: [{not: {anywhere: [{call: ["lxml.*"], when: [{arg: [resolve_entities], present: true}]}, {call: [lxml.etree.HTMLParser]}]}}]

  - bind: regex-injection
    remedy: Wrap the input in re.escape, or search with "in" instead.
    overreach: A search that offers patterns needs an engine with linear time, such as google-re2.
    taint:
      - sources: [{use: request}]
        sinks: [{call: &regex [re.compile, re.search, re.match, re.fullmatch, re.findall, re.finditer, re.sub, re.subn, re.split], arg: ["0", pattern]}]
        sanitizers: [{use: inert}, {call: [re.escape, fnmatch.translate]}]
        guards: [{use: plain-word}]
        dangerous: "*+{("
      - sources: [{use: caller}]
        sinks: [{call: *regex, arg: ["0", pattern], when: [{text: "[^\\x00]"}]}]
        sanitizers: [{use: inert}, {call: [re.escape, fnmatch.translate]}]
        guards: [{use: plain-word}]
        dangerous: "*+{("

  - id: exponential-regex
    cwe: 1333
    severity: medium
    message: A regular expression repeats a group that is itself only a repetition
    attack: A few dozen characters that almost match take hours to refuse.
    remedy: Remove the inner repetition, or require a separator in each round, as in \w+(?:\s\w+)*.
    overreach: The rewritten expression must still accept the same texts, such as one with a trailing space.
    match:
      - {call: *regex, when: [{arg: ["0", pattern], text: "(^|[^\\\\])\\((\\?:)?(\\\\?[^\\\\()\\[]|\\[[^\\]]+\\])[+*]((\\\\?[^\\\\()\\[]|\\[[^\\]]+\\])[?*])?\\)[+*]($|[^+])"}]}

  - bind: weak-hash
    remedy: Use hashlib.sha256. If the digest protects nothing, as in a cache key, pass usedforsecurity=False.
    overreach: A protocol that prescribes MD5 or SHA-1 breaks when the hash is changed.
    supersedes: [bandit/B324]
    match:
      - {call: [hashlib.md5, hashlib.sha1], when: [&protects {not: {any: [{arg: [usedforsecurity], is: "false"}, {arg: [result, function], named: lookup}]}}]}
      - {call: [hashlib.new], when: [{arg: ["0", name], is: "(?i)md[245]|sha-?1?"}, *protects]}
      - {call: [crypt.crypt, crypt.mksalt], when: [{arg: ["*"], is: 'crypt\.METHOD_(CRYPT|MD5|BLOWFISH)'}]}

  - bind: weak-cipher
    remedy: Use AESGCM from cryptography.hazmat.primitives.ciphers.aead, with a new nonce from os.urandom(12) for each message.
    overreach: Data that is already stored must be decrypted the old way once.
    reference: |
      import os

      from cryptography.hazmat.primitives.ciphers.aead import AESGCM


      def encrypt(key, message):
          nonce = os.urandom(12)
          return nonce + AESGCM(key).encrypt(nonce, message, None)
    match:
      - call: ["Crypto*.Cipher.DES.new", "Crypto*.Cipher.DES3.new", "Crypto*.Cipher.ARC2.new", "Crypto*.Cipher.ARC4.new",
          "Crypto*.Cipher.Blowfish.new", "Crypto*.Cipher.PKCS1_v1_5.new", "cryptography.*.algorithms.TripleDES",
          "cryptography.*.algorithms.ARC4", "cryptography.*.algorithms.Blowfish", "cryptography.*.modes.ECB"]
      - {call: ["Crypto*.Cipher.*.new"], when: [{arg: ["1", mode], is: ".*MODE_ECB"}]}
      - {call: ["*.encrypt"], when: [{arg: ["1", padding], from: ["cryptography.*.PKCS1v15"]}]}
      - {assign: ["*.minimum_version"], when: [{arg: [value], is: "ssl\\.TLSVersion\\.(SSLv3|TLSv1|TLSv1_1|MINIMUM_SUPPORTED)"}]}

  - bind: weak-key-size
    remedy: Use at least 2048 bits for an RSA, DSA or Diffie-Hellman key, and 3072 for one that must last.
    overreach: Longer keys are slower to make, and some old devices refuse them.
    match:
      - {call: ["Crypto*.PublicKey.RSA.generate", "Crypto*.PublicKey.DSA.generate", rsa.newkeys, paramiko.RSAKey.generate,
          "cryptography.*.dsa.generate_*"], when: [{arg: ["0", bits, nbits, key_size], below: 2048}]}
      - {call: ["cryptography.*.rsa.generate_private_key", "cryptography.*.dh.generate_parameters", "OpenSSL.crypto.PKey().generate_key"], when: [{arg: ["1", key_size, bits], below: 2048}]}

  - bind: fixed-iv
    remedy: Make a new IV for each message with os.urandom(16), or os.urandom(12) for GCM, and store it before the ciphertext.
    overreach: Decryption must use the IV that came with the message, not a new one.
    match:
      - {call: ["Crypto*.Cipher.*.new"], when: [{arg: ["2", iv, IV, nonce], constant: true}]}
      - {call: ["cryptography.*.modes.CBC", "cryptography.*.modes.CTR", "cryptography.*.modes.GCM", "cryptography.*.modes.CFB*",
          "cryptography.*.modes.OFB", "cryptography.*.aead.*().encrypt"], when: [{arg: ["0", nonce, initialization_vector], constant: true}]}

  - bind: fixed-salt
    remedy: Make a new salt for each password with os.urandom(16), and store it beside the hash.
    overreach: Checking a password must use the stored salt, not a new one.
    match:
      - {call: [hashlib.pbkdf2_hmac, "cryptography.*.PBKDF2HMAC"], when: [{arg: ["2", salt], constant: true}]}
      - {call: [hashlib.scrypt, "cryptography.*.Scrypt", "cryptography.*.Argon2id", "argon2.*"], when: [{arg: [salt], constant: true}]}
      - {call: [bcrypt.hashpw, bcrypt.kdf, "Crypto*.Protocol.KDF.PBKDF2", "Crypto*.Protocol.KDF.scrypt", crypt.crypt], when: [{arg: ["1", salt], constant: true}]}

  - bind: weak-random
    remedy: >-
      Use the secrets module: secrets.token_urlsafe(32), secrets.choice(items) or secrets.randbelow(n). For other functions use
      secrets.SystemRandom().
    overreach: A simulation that must repeat from a seed needs the random module.
    supersedes: [bandit/B311]
    match:
      - call: &random [random.random, random.randint, random.randrange, random.choice, random.choices, random.sample, random.uniform,
          random.getrandbits, random.randbytes, random.gauss, random.triangular, random.normalvariate, random.expovariate, "random.Random().*", "numpy.random.rand*",
          numpy.random.choice, numpy.random.bytes]
        # A key that is picked from a collection is seldom a secret one.
        when: [{arg: [result, function], named: unguessable}, {not: {arg: ["0"], is: '(list|tuple|sorted)\(\)', constant: false}}]
      - {call: [random.choice, random.choices, random.sample], when: [{arg: ["0"], is: '\S*(0123456789|abcdefghij|ABCDEFGH)\S{6,}|\S{6,}0123456789'}]}
      - {call: [random.choice, random.choices, random.sample], when: [{arg: ["0"], from: ["string.ascii_*", string.digits, string.hexdigits, string.printable]}]}
      - {call: [random.randbytes]}
    taint:
      - sources: [{call: *random}]
        sinks:
          - {assign: ["*"], arg: [value], when: [{arg: [key], named: unguessable}]}
          - {call: ["*.set_cookie"], arg: ["1", value], when: [{arg: ["0", key], is: &session-cookie "(?i).*(sess|sid|token|auth|jwt|login|remember).*"}]}
          - {call: ["Crypto*.Cipher.*.new", "cryptography.*", hmac.new, hashlib.pbkdf2_hmac], arg: ["*"]}

  - bind: weak-password-hash
    remedy: >-
      Hash the password with hashlib.scrypt(password, salt=salt, n=2**14, r=8, p=5) and a salt from os.urandom(16), or with
      argon2 or bcrypt. PBKDF2 needs 600000 rounds.
    overreach: A long random token needs no slow hash, and stored hashes can only be replaced as users sign in.
    reference: |
      import hashlib
      import os


      def hash_password(password):
          salt = os.urandom(16)
          return salt + hashlib.scrypt(password.encode(), salt=salt, n=2**14, r=8, p=5)
    match:
      - {call: [hashlib.md5, "hashlib.sha*", "hashlib.blake2*", "hashlib.*().update", "Crypto*.Hash.*.new"], when: [{arg: ["0"], named: password}, &fast {not: {nearby: [{call: ["*scrypt*", "*pbkdf2*", "*PBKDF2*", "bcrypt.*", "argon2.*"]}]}}]}
      - {call: [hashlib.new], when: [{arg: ["1", data], named: password}, *fast]}
      - {call: [hashlib.pbkdf2_hmac, "cryptography.*.PBKDF2HMAC"], when: [{arg: ["3", iterations], below: 100000}]}
      - {call: [bcrypt.gensalt], when: [{arg: ["0", rounds], below: 10}]}

  - id: encoded-password
    cwe: 261
    severity: high
    message: A password is only encoded
    attack: Whoever reads the stored value decodes it at once.
    remedy: Store a salted hash from hashlib.scrypt, argon2 or bcrypt, and compare hashes.
    overreach: A password that must be sent on, as in HTTP Basic, cannot be hashed.
    query: |
      ((call function: (_) @encode arguments: (argument_list . (call function: (attribute object: (identifier) @name)))) @finding
        (#resolves? @encode "base64.*encode") (#match? @name "(?i)^(plain_|raw_|new_|user_)?(password|passwd|pwd)$"))
      ((comparison_operator (call function: (_) @decode) (identifier) @name) @finding
        (#resolves? @decode "base64.*decode") (#match? @name "(?i)^(plain_|raw_|new_|user_)?(password|passwd|pwd)$"))

  - bind: timing-comparison
    remedy: Compare with hmac.compare_digest(a, b).
    overreach: compare_digest takes two byte strings, or two ASCII strings, and raises on anything else.
    query: |
      ((comparison_operator . [(identifier) (attribute) (call)] @a ["==" "!="] . [(identifier) (attribute) (call)] @b .) @finding
        (#match? @a "(?i)^hmac\\.|^(\\w+_)?(signature|hmac|mac|sig|api_key)$")
        (#match? @b "(?i)^hmac\\.|(signature|hmac|mac|sig|expected|api_key)$"))

  - bind: unverified-jwt
    remedy: 'Decode with the key and a fixed algorithm, and no options that turn checks off: jwt.decode(token, key, algorithms=["HS256"]).'
    overreach: Choosing a key by the token's header needs jwt.get_unverified_header first.
    match:
      - call: [jwt.decode, jose.jwt.decode, jwt.decode_complete]
        when:
          - any: [{arg: [verify, options.verify_signature, "3.verify_signature"], is: "false"}, {arg: [algorithms.0, algorithms.1, algorithms.2], is: "(?i)none"}]
          - not: {nearby: [{call: [jwt.decode, jose.jwt.decode], when: [{arg: ["1", key], present: true}, {arg: [options, verify], present: false}, {not: {arg: [algorithms.0, algorithms.1, algorithms.2], is: "(?i)none"}}]}]}
      - {call: [jwt.decode, jose.jwt.decode], when: [{arg: [algorithms], from: ["*.get_unverified_header"]}, {not: {anywhere: [{call: [in]}]}}]}
      - {call: [jose.jwt.get_unverified_claims, python_jwt.process_jwt], when: [{not: {nearby: [{call: [jose.jwt.decode, python_jwt.verify_jwt]}]}}]}

  - bind: unverified-tls
    remedy: >-
      Leave verification on: use ssl.create_default_context() as it comes, and remove verify=False. For a private authority,
      pass its certificate as cafile or verify. With pyOpenSSL, call set_verify(SSL.VERIFY_PEER).
    overreach: A server with a self-signed certificate is refused until that certificate is trusted.
    match:
      - {call: ["requests.*", "httpx.*", boto3.client, boto3.resource], when: [{arg: [verify], is: "false"}]}
      - {call: ["aiohttp.*"], when: [{arg: [ssl, verify_ssl], is: "false"}]}
      - {call: ["urllib3.*", "redis.*", "ssl.*", "ldap3.Tls"], when: [{arg: [cert_reqs, ssl_cert_reqs, validate], is: "(ssl\\.)?CERT_NONE|none"}]}
      - {call: ["pymongo.*", "motor.*"], when: [{arg: [tlsInsecure, tlsAllowInvalidCertificates, tlsAllowInvalidHostnames], is: "true"}]}
      - {call: ["elasticsearch.*"], when: [{arg: [verify_certs], is: "false"}]}
      - {assign: ["*.check_hostname", "requests.*.verify"], when: [{arg: [value], is: "false"}]}
      - {assign: ["*.verify_mode"], when: [{arg: [value], is: "ssl\\.CERT_NONE"}]}
      - {assign: [ssl._create_default_https_context], when: [{arg: [value], is: "ssl\\._create_unverified_context"}]}
      - {call: [ssl.SSLContext], when: [{not: {arg: ["0", protocol], is: ".*_(CLIENT|SERVER)"}}, {not: {anywhere: [{assign: ["*.verify_mode"]}, {call: ["*.load_cert_chain"]}]}}]}
      - {call: [OpenSSL.SSL.Context], when: [{not: {anywhere: [{call: ["*.set_verify", "*.use_privatekey*"]}]}}]}
      - {call: ["*.set_verify"], when: [{arg: ["0"], is: ".*VERIFY_NONE"}]}
      - {call: [smtplib.SMTP_SSL, "smtplib.SMTP().starttls", imaplib.IMAP4_SSL, poplib.POP3_SSL, ftplib.FTP_TLS], when: [{arg: [context, ssl_context], present: false}]}

  - bind: cleartext-transport
    remedy: >-
      Use the encrypted form: an https:// URL, grpc.secure_channel(target, grpc.ssl_channel_credentials()), add_secure_port, or
      starttls(context=ssl.create_default_context()) before logging in.
    overreach: A peer on the same machine, or behind a mesh that encrypts, may offer no TLS.
    match:
      - {call: ["grpc*.insecure_channel", "*.add_insecure_port"], when: [{not: {arg: ["0", target, address], text: "^(localhost|127\\.|\\[::1\\]|unix:)"}}]}
      - {call: ["smtplib.SMTP().login", "imaplib.IMAP4().login", "poplib.POP3().pass_"], when: [{not: {anywhere: [{call: ["*.starttls", "*.stls"]}]}}]}
      - call: ["requests.*", "httpx.*"]
        when:
          - {arg: ["0", url], text: "^http://"}
          - not: {arg: ["0", url], text: "^http://(localhost|127\\.|\\[::1\\])"}
          - any: [{arg: [auth, headers.Authorization, data.password, json.password], present: true}]

  - bind: insecure-cookie
    remedy: Pass secure=True, httponly=True and samesite="Lax" to set_cookie, and leave the Secure setting on.
    overreach: A browser does not return a Secure cookie to a development server on plain HTTP, other than localhost.
    match:
      - {use: insecure-cookie.settings}
      - call: &set-cookie ["*.set_cookie", "*.set_signed_cookie"]
        when:
          - any:
              - {arg: [secure], is: "false", constant: true}
              - {arg: [secure], present: false, any: [{arg: ["0", key], is: *session-cookie}, {arg: ["1", value], named: session}]}
          - not: {arg: ["1", value], is: "^$", constant: true}

  - bind: script-readable-cookie
    remedy: Pass httponly=True to set_cookie, and leave the HttpOnly setting on.
    overreach: A CSRF token that the page's script must read cannot be HttpOnly.
    match:
      - {use: script-readable-cookie.settings}
      - call: *set-cookie
        when:
          - {arg: ["0", key], is: *session-cookie}
          - not: {arg: ["0", key], is: "(?i).*[cx]srf.*"}
          - any: [{arg: [httponly], is: "false"}, {arg: [httponly], present: false}]
          - not: {arg: ["1", value], is: "^$", constant: true}

  - bind: permissive-cors
    remedy: List the origins that may call the service, and send back the request's Origin only if it is in that list.
    overreach: A public API with no cookies may allow every origin with a plain "*".
    match: [{use: permissive-cors.calls}]
    taint:
      - sources: [{use: request}]
        sinks: [{use: cors.origins}]
        guards: [{use: host-checks}]

  - bind: debug-enabled
    remedy: Remove the debug setting, or read it from the environment with off as the default.
    overreach: Developers must then switch it on themselves.
    match: [{use: debug-enabled.calls}]

  - bind: stack-trace-exposure
    remedy: Log the error with logging.exception, and send the client a fixed message.
    overreach: A message that tells users what to correct must then be written by hand.
    taint:
      - sources: [{call: ["traceback.format_*", traceback.extract_tb, traceback.extract_stack, sys.exc_info]}]
        sinks: [{use: response}]
      # An expected error's text is often meant for the client. One that ends in status 500 is not.
      - sources: [{value: ["<caught>"]}]
        sinks: [{use: response, when: [{arg: [value.1, "0", status, status_code], is: "500|.*_500_.*"}]}]
        sanitizers: [{value: ["*.__name__"]}, {call: [type]}]

  - bind: permissive-file-mode
    remedy: 'Give access to the owner only: mode 0o600 for a file, 0o700 for a folder or a program, and umask 0o077.'
    overreach: A file that another account must read needs a shared group and 0o640.
    match:
      - {call: [os.chmod, os.fchmod, os.lchmod], when: [{arg: ["1", mode], bits: 2}]}
      - {call: ["pathlib.*.chmod", "?.chmod"], when: [{arg: ["0", mode], bits: 2}]}
      - {call: [os.umask], when: [{arg: ["0"], is: "0"}, {not: {nearby: [{call: [os.umask], when: [{arg: ["0"], constant: false}]}]}}]}

  - bind: insecure-temp-file
    remedy: Create the file with tempfile.NamedTemporaryFile() or tempfile.mkstemp(), which name it as they create it.
    overreach: Another program that expects a fixed name must be told the new one.
    match:
      - {call: [tempfile.mktemp]}
      - {call: [open], when: [{arg: ["0"], from: [tempfile.gettempdir]}, {arg: ["1", mode], is: "[wa].*"}, {not: {arg: ["0"], from: [uuid.uuid4, "secrets.*", "tempfile.mk*"]}}]}

  - id: check-then-open
    cwe: 367
    severity: low
    message: A file's permissions are checked, and it is opened in a second step
    attack: Between the two steps another account swaps the file for a link to one that it may not use.
    remedy: Remove os.access, open the file at once, and catch OSError.
    overreach: A check that only improves an error message is harmless.
    match:
      - {call: [os.access], when: [{nearby: [{call: [open, os.open]}]}]}

  - bind: unbounded-body
    remedy: Refuse the request with status 413 when Content-Length is over a fixed limit, or read min(length, LIMIT) bytes.
    overreach: Large uploads must then be streamed to disk.
    match:
      - call: ["*.rfile.read"]
        when:
          - any: [{arg: ["0"], present: false}, {arg: ["0"], from: ["*.headers", "*.headers.get"]}]
          - not: {nearby: [{call: [min]}, {call: ["*"], when: [{arg: ["0"], is: "413|.*(TOO_LARGE)"}]}]}

  - bind: hardcoded-credential
    remedy: Remove the literal and read the secret at run time, with os.environ["NAME"] and no default.
    overreach: The program then refuses to start until the variable is set.
    match:
      - {use: hardcoded-credential.settings}
      - {call: ["=="], when: [{arg: ["0"], named: password, from: ["*.form", "*.POST", "*.json", "*.get_json", input]}, {arg: ["1"], constant: true, is: "\\w.*"}, {not: {arg: ["1"], is: "null|true|false|\\d{1,2}"}}]}
      - assign: [key, KEY, "*_key", "*_KEY"]
        when: [{arg: [value], constant: true, is: "[A-Za-z0-9+/=]{32,}"}, {arg: [value], text: "[0-9].*[a-z]"}, {not: {arg: [result], named: public}}]
      - {call: [jwt.encode, jwt.decode, jose.jwt.encode, jose.jwt.decode, "smtplib.*().login", "ftplib.*().login", "imaplib.*().login",
          "*.simple_bind_s", "requests.auth.HTTP*Auth"], when: [{arg: ["1", key, password], constant: true, is: "(?s)[^-].*"}]}
      - {call: [hmac.new, hmac.digest, "Crypto*.Cipher.*.new", cryptography.fernet.Fernet, "cryptography.*.algorithms.AES",
          "cryptography.*.aead.AESGCM", "itsdangerous.*Serializer"], when: [{arg: ["0", key], constant: true}]}
      - {call: ["requests.*", "httpx.*"], when: [{arg: [auth.1], constant: true, is: ".+"}]}
      - {call: [os.getenv, os.environ.get], when: [{arg: ["0"], is: "(?i).*(password|secret|secret_key|api_key)"}, {arg: ["1", default], constant: true, is: ".+"}, {not: {arg: ["1", default], is: "null|false"}}]}
      - {call: ["*.create_engine", "*.create_async_engine", "*.connect", "*.MongoClient", "*.from_url"], when: [{arg: ["0"], text: "^[\\w+]+://[^/:@]*:[^/@\\x00]+@"}]}

  - id: empty-password
    cwe: 521
    severity: medium
    message: A database account has an empty password
    attack: Anyone who reaches the database signs in as this account.
    remedy: Give the account a password, and read it with os.environ["DB_PASSWORD"].
    overreach: A local socket with peer authentication needs no password, so leave the setting out.
    match:
      - {use: empty-password.settings}
      - {call: ["*.connect", "*.MongoClient"], when: [{arg: [password, passwd], is: "^$", constant: true}]}
      - {call: ["*.create_engine", "*.connect"], when: [{arg: ["0"], text: "^[\\w+]+://[^/:@]+:@"}]}
