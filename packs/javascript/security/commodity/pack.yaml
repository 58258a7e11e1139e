summary: Node's standard library and the packages that most JavaScript and TypeScript programs use.
limits: >-
  Input is followed within one file, and not through a database except into a page. A field of a record that
  another file finds is trusted as a path, a redirect and a log line. A request is known by its
  parameter's name or type. A database handle is known by its import, its name or the SQL that it is given. A check made
  by middleware or a schema is not seen.
  Versions are unknown, so js-yaml's load is taken to be that of version 4, which is safe.

words:
  database: [db, database, pool, conn, connection, knex, sequelize, trx, tx, mysql, pg, sqlite]
  logger: [log, logger, winston, pino, bunyan]
  mere-label: [gravatar, avatar, color, colour, etag, cache]
  not-secret: [length, len, size, delay, jitter, timeout]
  deep-write: [target, dest, merge, extend, assign, set, defaults, update, apply, patch, copy]
  token: [token, jwt]
  random-secret: [password, passwd, secret, token, apikey, secretkey, salt, nonce, iv, otp, pin, sessionid, sid, csrf, resetcode,
    verificationcode, invitecode, authcode, generatekey]

facts:
  names:
    - {parameter: {name: "^_?(req|request)$"}, as: http.IncomingMessage}
    - {parameter: {name: "^_?(res|resp|response|reply)$"}, as: http.ServerResponse}
    - {parameter: {passed_to: [http.createServer, https.createServer], index: 0}, as: http.IncomingMessage}
    - {parameter: {passed_to: [http.createServer, https.createServer], index: 1}, as: http.ServerResponse}
    - {parameter: {name: "^ctx$"}, as: koa.Context}
    - {parameter: {name: "^(socket|ws)$"}, as: net.Socket}

  # Parsed input, which may be an object where a string was expected.
  request.structured:
    - value: [http.IncomingMessage.body, http.IncomingMessage.query, req.body, req.query, koa.Context.request.body,
        koa.Context.query, koa.Context.request.query]
    - {call: [http.IncomingMessage.json]}
    - {parameter: {passed_to: [http.IncomingMessage.on, net.Socket.on], index: 0, name: "^(chunk|data|d|c|msg|message|payload)$"}}
  # Decoded input, which may hold any character.
  request.decoded:
    - {use: request.structured}
    - value: [http.IncomingMessage.params, req.params, http.IncomingMessage.cookies, koa.Context.params,
        "*.queryStringParameters", "*.pathParameters", http.IncomingMessage.nextUrl.searchParams]
    - {call: [http.IncomingMessage.formData, http.IncomingMessage.text]}
  request:
    - {use: request.decoded}
    - value: [http.IncomingMessage.url, http.IncomingMessage.headers, req.headers, koa.Context.headers, koa.Context.path,
        koa.Context.url]
  # What a browser's page takes from its address, or from another window.
  page: []
  remote: [{use: request}, {use: page}]
  caller: [{parameter: {entry: true}}]
  # Any function's, for a sink that is a flaw whoever calls it, from whichever file.
  parameters: [{parameter: {name: "."}}]
  anyone: [{use: remote}, {use: caller}, {value: [process.argv]}]

  # Results that hold nothing of the text that went in.
  opaque:
    - call: [Number, parseInt, parseFloat, BigInt, Boolean, "Number.*", "Math.*", Date, "*.digest", "*.toFixed", "*.toISOString",
        "bcrypt*.hash", "bcrypt*.hashSync", argon2.hash, "*ObjectId", jsonwebtoken.sign]
    - {call: ["*.toString"], when: [{arg: ["0"], is: "hex|base64url"}]}
  # What a key finds is not the key.
  looked-up:
    - {use: opaque}
    - call: ["*.findOne*", "*.findById*", "*.findByPk", "*.findUnique*", "*.findFirst*", "*.findMany", "*.findAll", "*.find",
        "*.query", "*.execute", "*.first", "fs*.readdir", "fs*.readdirSync", "fs*.readFile", "fs*.readFileSync", fetch, node-fetch, axios, "axios*.get", "axios*.post",
        jsonwebtoken.verify]
  # A field of a record that another file looks up.
  records:
    - {use: looked-up}
    - {value: [".*/*.find*().*", ".*/*.get().*", ".*/*.get*By*().*"]}
  validated:
    - call: [Number.isInteger, Number.isSafeInteger, Number.isFinite, "net.isIP*", uuid.validate, validator.isUUID, validator.isInt,
        validator.isNumeric, validator.isAlpha, validator.isAlphanumeric, validator.isIP, validator.isFQDN, validator.isMongoId,
        validator.isHexadecimal]
      arg: ["0"]
      outcome: "true"
    - {call: [isNaN], arg: ["0"], outcome: "false"}
  url-encoded:
    - call: [encodeURIComponent, querystring.escape, querystring.stringify, qs.stringify, "URLSearchParams().toString"]

  sql.statements:
    - {call: ["*.query", "*.execute"], arg: [0.text, 0.sql], when: [{text: '[^\x00]'}]}
    - call: ["*.query", "*.execute", "*.exec", "*.run", "*.get", "*.all", "*.each", "*.prepare", "*.raw", "*.any", "*.one",
        "*.none", "*.many", "*.oneOrNone", "*.manyOrNone", "*.unsafe", "*.batch", "*Async", "*query", "*Query", "*.executeSql",
        "*.$queryRawUnsafe", "*.$executeRawUnsafe"]
      arg: ["0"]
      when:
        - text: '(?is)\b(select\s.*\sfrom|(insert|replace)\s+(or\s+\w+\s+)?into|update\s.*\sset|delete\s+from|(drop|create|alter|truncate)\s+(table|database|schema|user|index)|order\s+by)\s|^\s*(select|call|exec|pragma)\s'
    - call: ["*.whereRaw", "*.orWhereRaw", "*.andWhereRaw", "*.havingRaw", "*.orderByRaw", "*.groupByRaw", "*.joinRaw",
        "*.fromRaw", "knex*.raw", "*equelize*.literal", "@prisma/client.Prisma.raw", drizzle-orm.sql.raw]
      arg: ["0"]
    - call: ["*.where", "*.andWhere", "*.orWhere", "*.having", "*.raw"]
      arg: ["0"]
      when: [{text: '(?i)\w\s*(=|<|>|\slike|\sin\s*\()\s*[''"%]*\x00'}]
  sql-injection.sinks:
    - {use: sql.statements}
    - {call: ["*.$queryRawUnsafe", "*.$executeRawUnsafe"], arg: ["0"]}
    - call: ["*.query", "*.execute", "*.prepare", "*.raw", "*.exec", "*.run", "*.all"]
      arg: ["0"]
      when:
        - any:
            - {arg: [receiver], is: '(pg|pg-promise|mysql2?|mssql|oracledb|mariadb|sqlite3?|better-sqlite3|knex|sequelize)\b.*'}
            - {arg: [receiver], named: database}
        - not: {arg: [0.text, 0.sql, 0.TableName], present: true}
  sql-injection.sanitizers:
    - {use: looked-up}
    - call: ["*.escape", "*.escapeId", "*.escapeLiteral", "*.escapeIdentifier", "mysql*.format", sqlstring.format, "pg-format*",
        sql, SQL, "*.sql", "sql-template-*"]

  nosql-injection.sinks:
    - call: ["*.findOne", "*.findOneAndUpdate", "*.findOneAndDelete", "*.findOneAndReplace", "*.updateOne", "*.updateMany",
        "*.replaceOne", "*.deleteOne", "*.deleteMany", "*.countDocuments"]
      arg: ["0"]
      when: [{not: {arg: [0.where], present: true}}]
    - call: ["*.find", "*.exists", "*.remove", "*.update", "*.count", "*.aggregate"]
      arg: ["0"]
      when:
        - {arg: [receiver], is: '(mongoose|mongodb)\b.*|.*\.collection\(\)|.*/models?/[\w.-]+|[A-Z][a-z]\w*'}
        - not: {arg: [0.where], present: true}

  shells:
    - {call: [child_process.exec, child_process.execSync, exec, execSync, shelljs.exec, execa.command, execa.execaCommand,
        execa.execaCommandSync, "ssh2*.exec"], arg: ["0"]}
    - call: &spawn [child_process.spawn, child_process.spawnSync, child_process.execFile, child_process.execFileSync, execa,
        execa.execa, execa.execaSync, execa.sync, cross-spawn, cross-spawn.spawn, cross-spawn.sync]
      arg: ["0", "1"]
      when: [{arg: [1.shell, 2.shell], is: "true|.*sh|cmd.*"}]
    - call: *spawn
      arg: ["1.1"]
      when: [{arg: ["0"], is: '(.*/)?(sh|bash|zsh|dash|cmd|powershell|pwsh)(\.exe)?'}, {arg: ["1.0"], is: "(?i)-l?c|/c|-command"}]

  files:
    - call: ["fs*.readFile", "fs*.readFileSync", "fs*.createReadStream", "fs*.createWriteStream", "fs*.open", "fs*.openSync",
        "fs*.unlink", "fs*.unlinkSync",
        "fs*.rm", "fs*.rmSync", "fs*.rmdir", "fs*.rmdirSync", "fs*.readdir", "fs*.readdirSync", "fs*.mkdir", "fs*.mkdirSync", "fs*.chmod", "fs*.chmodSync", "fs*.truncate", "fs*.truncateSync", fs.writeFile, fs.writeFileSync,
        fs.appendFile, fs.appendFileSync, fs.promises.writeFile, fs.promises.appendFile, fs/promises.writeFile, fs/promises.appendFile,
        "fs-extra.write*", "fs-extra.output*", "fs-extra.readJ*", "fs-extra.remove*", "fs-extra.emptyDir*", rimraf, rimraf.rimraf, rimraf.sync]
      arg: ["0"]
    - {call: ["fs*.rename", "fs*.renameSync", "fs*.copy*", "fs*.cp", "fs*.cpSync", "fs*.symlink", "fs*.symlinkSync", "fs-extra.move*"],
        arg: ["0", "1"]}
  path-traversal.sinks: [{use: files}]
  path-traversal.sanitizers:
    - {use: records}
    - call: ["path*.basename", "path*.extname", encodeURIComponent, sanitize-filename, filenamify, slugify]
    - {value: ["path.parse().base", "path.parse().name", "path.parse().ext"]}
  path-traversal.guards:
    - {use: validated}
    - call: ["*.startsWith"]
      arg: [receiver]
      when:
        - {from: ["path*.resolve", "path*.normalize", "path*.join", "fs*.realpath*"], tainted: true}
        # With no closing separator, /srv/files also admits /srv/files-private.
        - {arg: ["0"], any: [{text: '[/\\]$'}, {from: ["path*.sep"]}]}
        - not: {arg: ["0"], is: '\.\..?|/|http\.IncomingMessage\.(query|body|params)\..*'}
      outcome: "true"
    - {call: ["*.startsWith"], arg: [receiver], when: [{from: ["path*.relative"]}, {arg: ["0"], text: '^\.\.'}], outcome: "false"}
    - {call: [in], arg: ["1"], when: [{arg: ["0"], is: '/|path\.sep'}], outcome: "false"}
    - {call: [in], arg: ["0"], when: [{text: '/\x00$'}, {arg: ["1"], tainted: false}], outcome: "true"}
  no-parent:
    - {call: [in], arg: ["1"], when: [{arg: ["0"], is: '\.\.'}], outcome: "false"}

  html.writes:
    - call: ["http.ServerResponse*.end", "http.ServerResponse*.write"]
      arg: ["0"]
      when:
        - any:
            - {text: &markup '<[a-zA-Z][^<]*>'}
            - any: [{text: '[^\x00]'}, {is: '(http\.IncomingMessage|req)\.(query|params|body|headers|cookies)(\.\w+|\[\])|.*\.(replace(All)?|to(Upper|Lower)Case|trim|join|searchParams\.get)\(\)'}]
              nearby: [{call: ["http.ServerResponse*"], when: [{arg: ["1", 1.Content-Type, 1.content-type], is: "text/html.*"}]}]
        - not:
            nearby:
              - call: ["http.ServerResponse*.setHeader", "http.ServerResponse*.set", "http.ServerResponse*.header"]
                when: [{arg: ["1"], is: &plain "(text/(plain|csv|event-stream)|application/json).*"}]
              - call: ["http.ServerResponse*.writeHead", "http.ServerResponse*.set"]
                when: [{arg: [0.Content-Type, 1.Content-Type, 1.content-type], is: *plain}]
    - {assign: [koa.Context.body], arg: [value], when: [{text: *markup}]}
    - {call: [Response], arg: ["0"], when: [{text: *markup}]}
    - {call: ["handlebars.SafeString"], arg: ["0"]}
  xss.sinks: [{use: html.writes}]
  # Where a function's own parameters count as input.
  xss.snippet-sinks:
    - {return: {entry: true}, arg: [value], when: [{text: '(?s)<(a|b|p|h[1-6]|div|span|li|td|img|input|body|html|strong|title|script)\b.*\x00.*>'}]}
  # Text that a page fetches or is typed, and where it must not go.
  xss.content: []
  xss.addresses: []
  xss.content-sinks: []
  xss.sanitizers:
    - {use: opaque}
    - {use: url-encoded}
    - call: [escape-html, "*escapeHtml", "*escapeHTML", "*.escape", lodash/escape, he.encode, html-entities.encode, "*.escapeExpression",
        "*dompurify*.sanitize", DOMPurify.sanitize, sanitize-html, xss, xss.filterXSS, "xss-filters.*", serialize-javascript,
        "*.renderToString", "*.renderToStaticMarkup", "ejs.render*", "pug.render*", "nunjucks*.render*", mustache.render,
        "*.compile()"]

  # A URL's host is out of the input's reach once its text has passed the host.
  ssrf.sinks:
    - call: [fetch, node-fetch, cross-fetch, undici.fetch, undici.request, http.get, https.get, http.request, https.request,
        axios, axios.get, axios.post, axios.put, axios.patch, axios.delete, axios.head, axios.request, "axios.create().get",
        "axios.create().post", got, got.get, got.post, got.stream, ky, ky.get, request, request.get, request.post, request-promise,
        superagent.get, superagent.post, needle.get, needle.post, "puppeteer*.goto", "playwright*.goto", ws, ws.WebSocket]
      arg: ["0"]
      when:
        - &open-host {before: '^$|^[a-z\x00]+://[^/?#\x00]*$'}
        - not: {arg: [0.url, 0.uri, 0.host, 0.hostname], present: true}
    - {call: [axios, axios.request, got, request, request.get, request.post], arg: [0.url, 0.uri], when: [*open-host]}
    - call: [http.get, https.get, http.request, https.request, net.connect, net.createConnection, axios.create]
      arg: [0.host, 0.hostname, 0.baseURL]
  # A path from the root cannot change the host of the URL that it is resolved against.
  rooted:
    - {call: [URL], when: [{arg: ["0"], text: '^/[^/\\\x00]'}, {arg: ["1"], tainted: false}]}
  host-checks:
    - {call: [in, "=="], arg: ["0"], when: [{from: ["*.hostname", "*.host", "*.origin"]}, {arg: ["1"], tainted: false}], outcome: "true"}
    - {use: validated}
    - {call: ["*.startsWith"], arg: [receiver], when: [{arg: ["0"], text: '^https?://[^/]+/'}], outcome: "true"}
    - {call: ["*.endsWith"], arg: [receiver], when: [{from: ["*.hostname"]}, {arg: ["0"], text: '^\.'}], outcome: "true"}

  web-scheme:
    - {call: [in, "=="], arg: ["0"], when: [{from: ["*.protocol"]}, {arg: ["1", "1.*"], is: "https?:"}], outcome: "true"}
    - {call: ["*.startsWith"], arg: [receiver], when: [{arg: ["0"], is: "https?:.*|/"}], outcome: "true"}

  open-redirect.sinks:
    - call: ["http.ServerResponse*.redirect", "http.ServerResponse*.location", koa.Context.redirect, "next/*.redirect"]
      arg: ["0"]
      when: [&elsewhere {before: '^/?$|^([a-z\x00]+:)?//[^/?#\x00]*$'}]
    - {call: ["http.ServerResponse*.redirect"], arg: ["1"], when: [*elsewhere]}
    - {call: ["http.ServerResponse*.writeHead"], arg: [1.Location, 1.location], when: [*elsewhere]}
    - call: &set-header ["http.ServerResponse*.setHeader", "http.ServerResponse*.set", "http.ServerResponse*.header",
        "http.ServerResponse*.append"]
      arg: ["1"]
      when: [{arg: ["0"], is: "(?i)location"}, *elsewhere]

  # The console quotes the strings inside an object, so only a string of its own forges a line.
  log-lines:
    - call: [console.log, console.info, console.warn, console.error, console.debug]
      when: [&line {any: [{text: '[^\x00]'}, {is: 'http\.IncomingMessage\.\w+\.\w+'}]}]
  responses:
    - {call: ["http.ServerResponse*.end", "http.ServerResponse*.write"], arg: ["0"]}
    - {assign: [koa.Context.body], arg: [value]}
  template-injection.options: []
  insecure-cookie.places: []
  script-readable-cookie.places: []
  permissive-cors.places: []
  debug-enabled.places: []
  unbounded-body.places: []
  hardcoded-credential.places: []

rules:
  - bind: sql-injection
    remedy: >-
      Keep the SQL text fixed and pass values apart, as in db.query("SELECT * FROM t WHERE id = ?", [id]) ($1 with pg).
      Check a column or table name against a fixed list with includes().
    overreach: Names of columns and tables cannot be placeholders, and a list needs one placeholder for each item.
    reference: |
      async function findUser(pool, name) {
        const { rows } = await pool.query("SELECT id FROM users WHERE name = $1", [name]);
        return rows[0];
      }
    taint:
      - {sources: [{use: remote}], sinks: [{use: sql-injection.sinks}], sanitizers: [{use: sql-injection.sanitizers}],
          guards: [{use: validated}], dangerous: "'\";("}
      - {sources: [{use: anyone}], sinks: [{use: sql.statements}], sanitizers: [{use: sql-injection.sanitizers}],
          guards: [{use: validated}], dangerous: "'\";("}
      - sources: [{use: parameters}]
        sinks: [{use: sql.statements, when: [{before: '(?i)(=|like|[(,])\s*''%?$'}]}]
        sanitizers: [{use: sql-injection.sanitizers}]
        guards: [{use: validated}]
        dangerous: "'"

  - bind: nosql-injection
    remedy: >-
      Wrap each value of the filter in String(), as in findOne({ name: String(req.body.name) }). Never pass a whole body or
      query as the filter, and replace $where with ordinary operators.
    overreach: String() breaks a filter on a number or a date; use Number() or new Date() there.
    taint:
      - sources: [{use: request.structured}]
        sinks: [{use: nosql-injection.sinks}]
        sanitizers: &plain-values
          - {use: looked-up}
          - call: [String, RegExp, Buffer.from, "*.toString", "*.trim", "*.toLowerCase", "*.toUpperCase", "*.replace", "*.split",
              mongo-sanitize,
              "*.sanitizeFilter", "validator.*", "zod*.parse", "zod*.safeParse"]
          - {assign: ["*.$eq", "*.$regex", "*.$search", "*.$gt", "*.$gte", "*.$lt", "*.$lte", "*.$in", "*.$ne"]}
        guards: &strings
          - {use: validated}
          - {call: [typeof], arg: ["0"], when: [{arg: ["1"], is: string}], outcome: "true"}
          - {call: ["validator.is*"], arg: ["0"], outcome: "true"}
      - {sources: [{use: caller}], sinks: [{call: ["*.findOne"], arg: [0.password]}], sanitizers: *plain-values, guards: *strings}
      - sources: [{use: anyone}, {use: parameters}]
        sinks: [{assign: ["*.$where"], arg: [value]}, {call: ["*.$where"], arg: ["0"]}]
        sanitizers: [{use: looked-up}]
        guards: [{use: validated}]

  - bind: command-injection
    remedy: >-
      Call execFile or spawn with a fixed program and an array of arguments, and no shell option, as in
      execFile("ls", ["-l", "--", name], callback). Choose a program from a fixed table.
    overreach: Pipes, globs and redirection need a shell; do that work in JavaScript instead.
    reference: |
      const { execFile } = require("node:child_process");
      function list(folder, done) {
        execFile("ls", ["-l", "--", folder], done);
      }
    taint:
      - sources: [{use: anyone}]
        sinks: [{use: shells}]
        sanitizers: [{use: looked-up}, {call: [shell-quote.quote, shell-escape, "shescape*.quote*"]}]
        guards: [{use: validated}]
        dangerous: ";|&$`\n"
      - {sources: [{use: remote}], sinks: [{call: *spawn, arg: ["0"]}, {call: [child_process.fork], arg: ["0"]}],
          sanitizers: [{use: looked-up}]}

  - bind: argument-injection
    remedy: Put "--" before the input in the array of arguments, or refuse a value for which startsWith("-") is true.
    overreach: Some programs do not know "--", and git reads what follows it as a path; refuse the dash there.
    taint:
      - sources: [{use: remote}, {use: caller}]
        sinks:
          - call: *spawn
            arg: ["1"]
            when:
              - {arg: ["0"], is: "(.*/)?(git|hg|ssh|scp|rsync|curl|wget|tar|find|zip|sed|awk)"}
              - not: {arg: ["1.*"], is: "--|--end-of-options|-m"}
        sanitizers: [{use: looked-up}, {call: [path.resolve, path.join, URL]}]
        guards:
          - {use: host-checks}
          - {call: ["*.startsWith"], arg: [receiver], when: [{arg: ["0"], is: "-"}], outcome: "false"}
          - {call: ["*.startsWith"], arg: [receiver], when: [{arg: ["0"], is: '[\w/].*'}], outcome: "true"}
        dangerous: "-"

  - bind: code-injection
    remedy: >-
      Do not run input with eval, Function or vm. Read data with JSON.parse, choose an operation from a fixed table, or parse
      the expression yourself.
    overreach: A console or a plug-in host runs code by design, and needs a separate confined process.
    taint:
      - sources: [{use: anyone}]
        sinks:
          - {call: [eval, global.eval, "vm.runIn*Context", vm.Script, vm.compileFunction, "vm2*.run", safe-eval], arg: ["0"]}
          - {call: [Function], arg: ["*"]}
          - {call: [setTimeout, setInterval], arg: ["0"], when: [{text: '[(=]'}]}
        sanitizers: [{use: opaque}]
        guards: [{use: validated}]
        dangerous: "a_$[`"
      - {sources: [{use: remote}], sinks: [{call: [require, import], arg: ["0"]}], sanitizers: [{use: path-traversal.sanitizers}],
          dangerous: "/"}

  - bind: template-injection
    remedy: Keep the template fixed and pass input as its data, as in ejs.render("<p><%= name %></p>", { name }).
    overreach: Where users write templates by design, use an engine without code, such as Mustache.
    taint:
      - sources: [{use: remote}]
        sinks:
          - call: &templates [ejs.render, ejs.compile, pug.render, pug.compile, handlebars.compile, "nunjucks*.renderString",
              nunjucks.compile, lodash.template, underscore.template, dot.template, "eta*.renderString"]
            arg: ["0"]
          - {use: template-injection.options}
        sanitizers: [{use: looked-up}]
      - {sources: [{use: caller}], sinks: [{call: *templates, arg: ["0"], when: [{text: '[^\x00]'}]}], sanitizers: [{use: looked-up}]}

  - bind: xpath-injection
    remedy: >-
      Keep the expression fixed and pass variables, as in xpath.parse("//user[name=$name]").select({ node, variables: { name } }),
      or refuse input that fails /^[\w -]+$/.
    overreach: A list of allowed characters refuses names such as O'Brien.
    taint:
      - sources: [{use: anyone}]
        sinks:
          - call: [xpath.select, xpath.select1, xpath.evaluate, xpath.parse, "xpath.useNamespaces()", document.evaluate,
              "libxmljs*.find", "libxmljs*.get"]
            arg: ["0"]
            when: [{any: [{text: '[^\x00]'}, {from: ["http.IncomingMessage.*"]}]}]
          - {call: ["*.evaluate", "*.select", "*.find", "*.get"], arg: ["0"], when: [{text: '^\.?/.*\[[^\]]*=\s*[''"]\x00'}]}
        sanitizers: [{use: looked-up}]
        guards: [{use: validated}]
        dangerous: "'\"["

  - bind: ldap-injection
    remedy: >-
      Build the filter as an object, as in new ldap.EqualityFilter({ attribute: "uid", value: name }), or refuse input that
      fails /^[\w.@-]+$/.
    overreach: A search that offers wildcards needs a SubstringFilter.
    taint:
      - sources: [{use: anyone}]
        sinks:
          - {call: ["*.search", "*.searchPaginated"], arg: [1.filter, "1"], when: [{text: '\w=[^()]*\x00'}]}
          - {call: ["ldap*.search"], arg: [1.filter], when: [{is: 'http\.IncomingMessage\..*'}]}
          - {call: ["*.search", "*.bind", "*.del", "*.modify"], arg: ["0"], when: [{text: '(?i)\b(uid|cn|ou)=\x00'}]}
          - {call: [ldapjs.parseFilter], arg: ["0"]}
        sanitizers: [{use: looked-up}, {call: ["ldap-escape.*", "*.escapeFilter", "ldap*Filter", "ldap*.escape"]}]
        guards: [{use: validated}]
        dangerous: "*()"

  - bind: log-injection
    remedy: Log JSON.stringify(value), or strip line breaks first with value.replace(/[\r\n]/g, " ").
    overreach: A logger that writes JSON already escapes line breaks.
    taint:
      - sources: [{use: request.decoded}, {parameter: {entry: true, name: "(?i)^user_?(name|input)$"}}]
        sinks:
          - {use: log-lines, arg: ["0"]}
          - {use: log-lines, arg: ["1"]}
          - {use: log-lines, arg: ["2"]}
          - call: ["*.log", "*.info", "*.warn", "*.error", "*.debug"]
            arg: ["0"]
            when: [{arg: [receiver], named: logger}, {not: {arg: [receiver], is: "(pino|bunyan).*"}}, *line]
        sanitizers: [{use: records}, {use: url-encoded}, {call: [JSON.stringify, util.inspect]}]
        guards: [{use: validated}]
        dangerous: "\n"

  - bind: header-injection
    remedy: Pass the value through encodeURIComponent before it goes into the header.
    overreach: Node refuses line breaks in setHeader, so only raw writes and headers with parameters need this.
    taint:
      - sources: [{use: request.decoded}]
        sinks:
          - {call: *set-header, arg: ["1"], when: [{arg: ["0"], is: "(?i)set-cookie"}]}
          - {call: ["http.ServerResponse*.writeHead"], arg: [1.Set-Cookie]}
          - {call: *set-header, arg: ["0"], when: [{arg: ["1"], present: true}]}
        sanitizers: [{use: looked-up}, {use: url-encoded}, {call: [cookie.serialize]}]
        dangerous: ";"
      - sources: [{use: anyone}]
        sinks: [{call: ["*.write", "*.end"], arg: ["0"], when: [{text: '\r\n[\w-]+: [^\r\n]*\x00'}, {text: 'HTTP/1\.[01]'}]}]
        sanitizers: [{use: looked-up}, {use: url-encoded}, {call: [Buffer.byteLength]}]
        dangerous: "\n"

  - bind: format-injection
    remedy: Keep the format fixed and pass input as an argument, as in util.format("%s", value).
    overreach: Translated formats come from a catalogue, which is not input.
    taint:
      - sources: [{use: request.decoded}]
        sinks: [{call: [util.format, "sprintf-js.*printf"], arg: ["0"], when: [{arg: ["1"], present: true}]}]
        sanitizers: [{use: looked-up}]
        dangerous: "%"

  - bind: csv-injection
    remedy: "Let the library defuse formulas: escape_formulas: true for csv-stringify, escapeFormulae: true for Papa.unparse."
    overreach: The added quote changes cells that a program, not a person, will read.
    taint:
      - sources: [{use: request.decoded}]
        sinks:
          - {call: ["csv-stringify*.stringify", papaparse.unparse], arg: ["0"],
              when: [{not: {arg: [1.escape_formulas, 1.escapeFormulae], present: true}}]}
        sanitizers: [{use: opaque}]
        dangerous: "=@"

  - bind: path-traversal
    remedy: >-
      Resolve the path with path.resolve(base, name) and refuse it unless it startsWith(base + path.sep), or keep only
      path.basename(name). With res.sendFile, pass the name and { root: base }.
    overreach: basename drops sub-folders that may be wanted, and neither check follows symbolic links.
    reference: |
      const fs = require("node:fs/promises");
      const path = require("node:path");
      const BASE = path.resolve("uploads");
      async function read(name) {
        const file = path.resolve(BASE, name);
        if (!file.startsWith(BASE + path.sep)) throw new Error("outside the folder");
        return fs.readFile(file);
      }
    taint:
      - sources: [{use: request}]
        sinks: [{use: path-traversal.sinks}]
        sanitizers: [{use: path-traversal.sanitizers}]
        guards: [{use: path-traversal.guards}, {use: no-parent}]
        dangerous: "/"
      # With no folder in front, refusing ".." still lets an absolute path through.
      - sources: [{use: request}]
        sinks: [{use: files, when: [{not: {any: [{from: ["path*.join"]}, {text: '^[^\x00]|/\x00'}]}}]}]
        sanitizers: [{use: path-traversal.sanitizers}]
        guards: [{use: path-traversal.guards}, {call: ["path*.isAbsolute"], arg: ["0"], outcome: "false"}]
        dangerous: "/"
      # path.resolve drops the folder when the name is absolute.
      - sources: [{use: request}]
        sinks: [{use: path-traversal.sinks, when: [{from: ["path*.resolve"], tainted: true}, {not: {from: ["path*.join"], tainted: true}}]}]
        sanitizers: [{use: path-traversal.sanitizers}]
        guards:
          - {use: path-traversal.guards}
          - {call: ["path*.isAbsolute"], arg: ["0"], outcome: "false"}
          - {call: ["*.startsWith"], arg: [receiver], when: [{arg: ["0"], is: "/"}], outcome: "false"}
        dangerous: "/"
      # A parameter counts only where it is joined to a folder: opening a given path is a function's job.
      - sources: [{use: caller}]
        sinks:
          - {use: files, when: [{before: "/"}]}
          # The text is lost past a call such as realpath.
          - {use: files, when: [{from: ["path*.join"], not: {text: "/"}}]}
        sanitizers: [{use: path-traversal.sanitizers}, {parameter: {name: "^(config|options|opts|req|request|res)$"}}]
        guards: [{use: path-traversal.guards}, {use: no-parent}]
        dangerous: "/"

  - bind: archive-traversal
    remedy: >-
      Resolve each entry with path.resolve(target, name) and skip it unless it startsWith(target + path.sep). Leave tar's
      preservePaths off.
    overreach: Keeping only the base name flattens the archive's folders.
    match:
      - {call: [tar.x, tar.extract], when: [{arg: [0.preservePaths], is: "true"}]}
    taint:
      - sources:
          - {value: ["*.entryName", "unzipper.Open*.path"]}
          - {parameter: {passed_to: ["*unzip*.on", "*.pipe().on", "tar*.on"], name: "^(entry|header)$"}}
          - {value: ["jszip*.files"]}
          - {parameter: {passed_to: ["jszip*.forEach"], index: 0}}
        sinks: [{use: files}]
        sanitizers: [{use: path-traversal.sanitizers}, {call: [path.dirname]}]
        guards: [{use: path-traversal.guards}, {use: no-parent}]

  - bind: decompression-bomb
    remedy: "Pass a limit, as in zlib.gunzipSync(data, { maxOutputLength: 10 * 1024 * 1024 })."
    overreach: A limit below the largest honest input refuses it.
    taint:
      - sources: [{use: request}, {use: caller}]
        sinks:
          - call: [zlib.gunzip, zlib.gunzipSync, zlib.inflate, zlib.inflateSync, zlib.inflateRaw, zlib.inflateRawSync, zlib.unzip,
              zlib.unzipSync, zlib.brotliDecompress, zlib.brotliDecompressSync]
            arg: ["0"]
            when: [{arg: [1.maxOutputLength], present: false}]

  - bind: xss
    remedy: >-
      In a page, set textContent, or pass markup through DOMPurify.sanitize. Let a link start only with
      https://. On a server, answer with res.json, or escape each
      value with escape-html or a function that replaces & < > " and '.
    overreach: Escaping twice shows entities to the user, and escaping markup that is meant to render breaks it.
    reference: |
      const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };
      const escapeHtml = (text) => String(text).replace(/[&<>"']/g, (c) => ENTITIES[c]);
      function greet(req, res) {
        res.send(`<p>Hello ${escapeHtml(req.query.name)}</p>`);
      }
    taint:
      - {sources: [{use: remote}], sinks: [{use: xss.sinks}], sanitizers: [{use: xss.sanitizers}], guards: [{use: validated}],
          dangerous: "<"}
      - {sources: [{use: xss.content}], sinks: [{use: xss.content-sinks}], sanitizers: [{use: xss.sanitizers}],
          guards: [{use: validated}], dangerous: "<"}
      # Inside an attribute, a quote is enough.
      - sources: [{use: remote}]
        sinks: [{use: xss.sinks, when: [{before: '<[^>]*="[^"]*$'}]}]
        sanitizers: [{use: xss.sanitizers}]
        guards: [{use: validated}]
        dangerous: '"'
      # An address that the input starts may be a javascript: one.
      - {sources: [{use: page}], sinks: [{use: xss.addresses}], sanitizers: [{use: url-encoded}],
          guards: [{use: host-checks}, {use: web-scheme}], dangerous: ":"}
      - sources: [{use: caller}]
        sinks: [{use: xss.snippet-sinks}]
        sanitizers: [{use: xss.sanitizers}]
        guards: [{use: validated}]
        dangerous: "<"
    match:
      - {call: [nunjucks.configure, nunjucks.Environment], when: [{arg: [0.autoescape, 1.autoescape], is: "false"}]}
      - {call: [swig.setDefaults], when: [{arg: [0.autoescape], is: "false"}]}

  - bind: ssrf
    remedy: >-
      Parse the address with new URL(), and refuse it unless a fixed list includes its hostname. Or fix the host in the text
      and add input only after it, through encodeURIComponent.
    overreach: A crawler or a webhook sender must reach any public host, and needs an egress proxy instead.
    reference: |
      const HOSTS = ["api.example.com"];
      async function preview(req, res) {
        const url = new URL(req.query.url);
        if (!HOSTS.includes(url.hostname)) return res.sendStatus(400);
        res.json(await (await fetch(url, { redirect: "error" })).json());
      }
    taint:
      - {sources: [{use: request}], sinks: [{use: ssrf.sinks}], sanitizers: [{use: looked-up}, {use: url-encoded}, {use: rooted}],
          guards: [{use: host-checks}], dangerous: "/@."}
      - sources: [{use: caller}]
        sinks: [{call: [fetch, node-fetch, axios, axios.get, axios.post, http.get, https.get], arg: ["0"],
            when: [{text: '^https?://\x00\.\w'}]}]
        sanitizers: [{use: looked-up}, {use: url-encoded}]
        guards: [{use: host-checks}]
        dangerous: "/#?"

  - bind: open-redirect
    remedy: >-
      Redirect only to a value that a fixed list includes, or parse it with new URL(target, ORIGIN) and refuse it unless its
      origin equals ORIGIN.
    overreach: Sign-in through another site and link shorteners leave the site by design.
    taint:
      - sources: [{use: remote}]
        sinks: [{use: open-redirect.sinks}]
        sanitizers:
          - {use: records}
          - {use: url-encoded}
          - {use: rooted}
          # A link cannot choose these for the browser that follows it.
          - {value: [http.IncomingMessage.headers.host, "http.IncomingMessage.headers.refer*er"]}
          - {call: [http.IncomingMessage.get, http.IncomingMessage.header], when: [{arg: ["0"], is: "(?i)host|referr?er"}]}
        guards:
          - {use: host-checks}
          - {call: ["*.startsWith"], arg: [receiver], when: [{arg: ["0"], is: "//"},
              {nearby: [{call: ["*.startsWith"], when: [{arg: ["0"], is: "/"}]}]}], outcome: "false"}
        dangerous: ":."

  - bind: unsafe-deserialization
    remedy: Read the data with JSON.parse, or with js-yaml's load and its default schema.
    overreach: JSON keeps no functions, dates or classes; rebuild them from plain fields.
    match:
      - call: [node-serialize.unserialize, serialize-to-js.deserialize, funcster.deepDeserialize, cryo.parse]
        when: [{arg: ["0"], constant: false}]
      - {call: ["js-yaml.load*"], when: [{arg: [1.schema],
          any: [{is: ".*DEFAULT_FULL_SCHEMA"}, {anywhere: [{value: ["js-yaml-js-types*"]}]}], present: true}]}

  - bind: xxe
    remedy: Remove the noent and dtdload options, or set them to false.
    overreach: Documents that rely on their own entities keep them unexpanded.
    match:
      - call: ["libxmljs*.parseXml*", "libxmljs*.fromXml*"]
        when: [{arg: [1.noent, 1.dtdload, 1.replaceEntities], is: "true"}]

  - bind: regex-injection
    remedy: >-
      Search with includes(), or escape the input first: new RegExp(text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")).
    overreach: A tool whose users write patterns needs a linear-time engine such as re2 instead.
    taint:
      - sources: [{use: remote}, {parameter: {entry: true, name: "(?i)user|input|query|search|term|keyword|word"}}]
        sinks:
          - {call: [RegExp], arg: ["0"]}
          - {assign: ["*.$regex"], arg: [value]}
          - {call: ["*.match", "*.matchAll"], arg: ["0"], when: [{is: 'http\.IncomingMessage\.(query|body|params)\.\w+'}]}
        sanitizers:
          - {use: looked-up}
          - {call: [RegExp.escape, "*escapeRegExp", "*escapeRegex", escape-string-regexp, lodash.escaperegexp]}
          - {call: ["*.replace", "*.replaceAll"], when: [{arg: ["1"], is: '\\\$[&1]'}]}
        guards: [{use: validated}]
        dangerous: "*+("

  - id: slow-regex
    cwe: 1333
    severity: medium
    message: A regular expression repeats a group that itself only repeats
    attack: A few dozen characters that almost match keep the event loop busy for hours.
    remedy: Remove the nested repetition, as in /^\d+$/ for /^(\d+)+$/, or make the separator inside the group compulsory.
    overreach: The rewritten pattern must still accept the same texts.
    query: |
      ((regex_pattern) @finding
        (#match? @finding "\\((\\?:)?(\\\\[sSwdD][?*]|\\[[^\\]]+\\]\\?)?(\\\\?[^\\\\()]|\\[[^\\]]+\\])[+*]((\\\\?[^\\\\()]|\\[[^\\]]+\\])[?*])?\\)[+*]."))

  - id: prototype-pollution
    cwe: 1321
    severity: high
    message: Input chooses a key of a nested write
    attack: The key __proto__ reaches Object.prototype, and adds a property such as isAdmin to every object.
    remedy: >-
      Before using a key, skip it if key === "__proto__" || key === "constructor" || key === "prototype". Or keep the data in
      a Map.
    overreach: Data that really has a field named constructor loses it.
    taint:
      - sources: [{use: request.decoded}, {use: page}]
        sinks:
          - {assign: ["*[][]"], arg: [key], when: [&ordinary {not: {nearby: [{call: [Object.create]}]}},
              &unchecked {not: {anywhere: [{call: ["==", in, Set], when: [{arg: ["0", "1", "0.*", "1.*"], is: __proto__}]}]}}]}
        sanitizers: [{use: looked-up}]
        dangerous: "_"
      # A merge or a path setter: it steps into target[key], and writes what it is given.
      - sources: [{use: request.decoded}, {use: caller}]
        sinks:
          - assign: ["*[]"]
            arg: [key]
            when:
              - {arg: [function, receiver], named: deep-write}
              - {nearby: [{call: [typeof], when: [{arg: ["1"], is: object}]}, {call: ["*.split"], when: [{arg: ["0"], is: '\.'}]},
                  {call: ["*isObject", "*isPlainObject"]}]}
              - *unchecked
        sanitizers: [{use: opaque}]

  - bind: weak-hash
    remedy: Use crypto.createHash("sha256").
    overreach: A protocol that names MD5 or SHA-1 needs that function.
    match:
      - call: [crypto.createHash, crypto.hash, crypto.createSign, "*subtle.digest"]
        when: [{arg: ["0"], is: "(?i)(rsa-)?(md[245]|sha-?1)"}, &protects {not: {arg: [result, function], named: mere-label}}]
      - call: [md5, js-md5, blueimp-md5, sha1, js-sha1, crypto-js.MD5, crypto-js.SHA1, crypto-js/md5, crypto-js/sha1, CryptoJS.MD5,
          CryptoJS.SHA1]
        when: [*protects]

  - bind: weak-cipher
    remedy: >-
      Use crypto.createCipheriv("aes-256-gcm", key, iv) with a new crypto.randomBytes(12) as the IV, and keep the IV and
      getAuthTag() with the ciphertext. For RSA use OAEP padding.
    overreach: Old data still needs its old cipher until it has been encrypted again.
    reference: |
      const crypto = require("node:crypto");
      function encrypt(key, text) {
        const iv = crypto.randomBytes(12);
        const cipher = crypto.createCipheriv("aes-256-gcm", key, iv);
        const data = Buffer.concat([cipher.update(text, "utf8"), cipher.final()]);
        return Buffer.concat([iv, cipher.getAuthTag(), data]);
      }
    match:
      - {call: [crypto.createCipher, crypto.createDecipher]}
      - {call: [crypto.createCipheriv, crypto.createDecipheriv],
          when: [{arg: ["0"], is: "(?i)(des|rc[24]|bf|blowfish|cast|idea).*|.*-ecb"}]}
      - {call: ["crypto-js.*DES.*crypt", "crypto-js.RC4*.*crypt", "CryptoJS.*DES.*crypt", "CryptoJS.RC4*.*crypt"]}
      - {call: ["*.AES.encrypt"], when: [{arg: [2.mode], is: '.*\.ECB'}]}
      - {call: [crypto.publicEncrypt, crypto.privateDecrypt], when: [{arg: [0.padding], is: ".*RSA_(PKCS1|NO)_PADDING"}]}

  - bind: weak-key-size
    remedy: Use a modulusLength of 2048 or more, or a curve such as P-256 or ed25519.
    overreach: Longer RSA keys are slower to make and to sign with.
    match:
      - {call: [crypto.generateKeyPair, crypto.generateKeyPairSync, "*subtle.generateKey"],
          when: [{arg: [0.modulusLength, 1.modulusLength], below: 2048}]}
      - {call: [crypto.createDiffieHellman, "node-forge*.generateKeyPair", node-rsa], when: [{arg: ["0", 0.bits, 0.b], below: 2048}]}
      - {call: [crypto.generateKeyPair, crypto.generateKeyPairSync, crypto.createECDH],
          when: [{arg: ["0", 1.namedCurve], is: "(sec[pt]|prime|P-)1[0-9][0-9].*"}]}
      - {call: [crypto.getDiffieHellman], when: [{arg: ["0"], is: "modp[125]"}]}

  - bind: fixed-iv
    remedy: Make a new IV with crypto.randomBytes inside the function that encrypts, and store it with the ciphertext.
    overreach: Decryption must use the stored IV, not a new one.
    match:
      - {call: [crypto.createCipheriv], when: [{arg: ["2"], constant: true}, {not: {arg: ["0"], is: "(?i).*ecb|rc4"}}]}
      - {call: ["*subtle.encrypt"], when: [{arg: [0.iv], constant: true}]}
    taint:
      # Drawn once at the top level, and used by every call of a function.
      - sources: [{call: [crypto.randomBytes], when: [{not: &in-function {arg: [function], is: ".*"}}]}]
        sinks: [{call: [crypto.createCipheriv], arg: ["2"], when: [*in-function]}]

  - bind: fixed-salt
    remedy: Make a salt for each password with crypto.randomBytes(16), and store it beside the hash.
    overreach: Checking a password must use its stored salt.
    match:
      - {call: [crypto.pbkdf2, crypto.pbkdf2Sync, crypto.scrypt, crypto.scryptSync], when: [{arg: ["1"], constant: true}]}
      - {call: ["bcrypt*.hash", "bcrypt*.hashSync"], when: [{arg: ["1"], is: '\$2.*'}]}

  - bind: weak-random
    remedy: Use crypto.randomBytes(32).toString("hex"), crypto.randomInt or crypto.randomUUID; in a browser, crypto.getRandomValues.
    overreach: Games, jitter and sampling need no secrecy.
    match:
      - {call: [Math.random, lodash.random, crypto.pseudoRandomBytes],
          when: [{arg: [result, function], named: random-secret}, {not: {arg: [result], named: not-secret}}]}
    taint:
      - sources: [{call: [Math.random]}]
        sinks: [{call: [crypto.createCipheriv, crypto.pbkdf2, crypto.pbkdf2Sync, crypto.scrypt, crypto.scryptSync, jsonwebtoken.sign],
            arg: ["1"]}]

  - bind: weak-password-hash
    remedy: >-
      Hash passwords with crypto.scrypt and a random salt, or with bcrypt at a cost of 10 or more. PBKDF2 needs at least 100000
      iterations.
    overreach: A long random token needs only SHA-256.
    reference: |
      const crypto = require("node:crypto");
      function hashPassword(password) {
        const salt = crypto.randomBytes(16);
        return `${salt.toString("hex")}:${crypto.scryptSync(password, salt, 64).toString("hex")}`;
      }
    match:
      - call: ["crypto.createHash()*.update", md5, sha1, "js-sha*", crypto-js.MD5, "crypto-js.SHA*", CryptoJS.MD5, "CryptoJS.SHA*"]
        when: [{arg: ["0"], named: password}, {not: {arg: ["0"], named: token}}, {not: {arg: ["0"], is: '(?i).*random\w*\(\)'}}]
      - {call: [crypto.hash, "*subtle.digest", "crypto.createHmac().update"], when: [{arg: ["0", "1"], named: password}]}
      - {call: [crypto.pbkdf2, crypto.pbkdf2Sync], when: [{arg: ["2"], below: 100000}]}
      - {call: ["bcrypt*.hash", "bcrypt*.hashSync"], when: [{arg: ["1"], below: 10}]}
      - {call: ["bcrypt*.genSalt", "bcrypt*.genSaltSync"], when: [{arg: ["0"], below: 10}]}

  - bind: timing-comparison
    remedy: Compare two buffers of equal length with crypto.timingSafeEqual.
    overreach: timingSafeEqual throws when the lengths differ, so compare the lengths first.
    match:
      - call: ["=="]
        when:
          - {arg: ["0", "1"], is: 'crypto\.createHmac\(\).*\.digest\(\)'}
      - call: ["=="]
        when: [{arg: ["0"], from: ["http.IncomingMessage.*"]}, {arg: ["1"], is: 'process\.env\.\w*(KEY|SECRET|TOKEN|PASSWORD)'}]

  - bind: unverified-jwt
    remedy: 'Call jwt.verify(token, key, { algorithms: ["HS256"] }) and use only what it returns. Never allow "none".'
    overreach: Reading the header to choose a key, or an expiry to display, needs no check.
    match:
      - call: [jsonwebtoken.decode, jose.decodeJwt, jose.UnsecuredJWT.decode]
        when: [{not: {anywhere: [{call: [jsonwebtoken.verify, jose.jwtVerify],
            when: [{nearby: [{call: [jsonwebtoken.decode, jose.decodeJwt]}]}]}]}}]
      - {call: [jsonwebtoken.verify], when: [{arg: ["2.algorithms.*"], is: "(?i)none"}]}
      - {call: [jsonwebtoken.verify], when: [{arg: ["1"], is: "null|false|"}, {arg: ["1"], constant: true}]}
      - {call: [jsonwebtoken.sign], when: [{arg: [2.algorithm], is: "(?i)none"}]}
      - call: [Buffer.from]
        when:
          - {arg: ["0"], named: token}
          - {arg: ["1"], is: "base64.*", nearby: [{call: ["*.split"], when: [{arg: ["0"], is: '\.'}]}]}
          - not: {anywhere: [{call: ["*erify", crypto.createHmac, crypto.createDecipheriv]}]}
      - {call: [jwt-simple.decode], when: [{arg: ["2"], is: "true"}]}
    taint:
      - {sources: [{use: request}], sinks: [{call: [jwt-decode, jwt-decode.jwtDecode], arg: ["0"]}]}

  - bind: unverified-tls
    remedy: Remove the setting that turns the check off. To trust a private certificate, pass it as the ca option.
    overreach: A server with a self-signed certificate is refused until its certificate is given as ca.
    match:
      - {assign: ["*.rejectUnauthorized", "*.strictSSL"], when: [{arg: [value], is: "false"}]}
      - {assign: ["*.NODE_TLS_REJECT_UNAUTHORIZED"], when: [{arg: [value], is: "0"}]}
    query: |
      (pair key: (property_identifier) @key value: (_) @value
        (#eq? @key "checkServerIdentity")
        (#match? @value "^[^{]*(=>\\s*(undefined|null)|\\{\\s*(return( undefined| null)?;?)?\\s*\\})$")) @finding

  - bind: cleartext-transport
    remedy: Use credentials.createSsl() for gRPC, an https address for credentials, and TLS 1.2 or later.
    overreach: Loopback, and a mesh that encrypts for the program, need no TLS.
    match:
      - call: ["*.bindAsync", "*grpc*.bind"]
        when: [{arg: ["1"], is: '.*createInsecure\(\)'}, &remote-host {not: {arg: ["0"], text: '^(localhost|127\.|\[::1\]|unix:)'}}]
      - {call: ["*"], when: [{arg: ["1"], is: '.*\.credentials\.createInsecure\(\)'}, *remote-host]}
      - {assign: ["*.secureProtocol", "*.minVersion"], when: [{arg: [value], is: 'SSLv[23]_.*|TLSv1(_1)?_.*method|TLSv1(\.1)?'},
          {not: {arg: [value], is: "TLSv1_2.*"}}]}
      - call: [fetch, node-fetch, axios.get, axios.post]
        when:
          - {arg: ["0"], text: '^http://[\w-]+\.[a-zA-Z]'}
          - {arg: [1.headers.Authorization, 2.headers.Authorization, 1.auth, 2.auth, 1.password], present: true}

  - bind: insecure-cookie
    remedy: 'Set the cookie with { secure: true, httpOnly: true, sameSite: "lax" }, or add "; Secure; HttpOnly" to the header.'
    overreach: A browser drops a Secure cookie that comes over plain HTTP, except from localhost.
    match:
      - {use: insecure-cookie.places}
      - {call: *set-header, when: [&cookie {arg: ["0"], is: "(?i)set-cookie"}, {arg: ["1"], text: '^\w+='},
          {not: {arg: ["1"], text: '(?i);\s*secure'}}]}

  - bind: script-readable-cookie
    remedy: 'Set the cookie with httpOnly: true, or add "; HttpOnly" to the header.'
    overreach: A cookie that the page must read, such as a CSRF token, cannot be HttpOnly.
    match:
      - {use: script-readable-cookie.places}
      - {call: *set-header, when: [*cookie, {arg: ["1"], text: '(?i)^\w*(sess|sid|token|auth|jwt)\w*='},
          {not: {arg: ["1"], text: '(?i);\s*httponly'}}]}

  - bind: permissive-cors
    remedy: 'Name the allowed origins, as in cors({ origin: ["https://app.example.com"] }), and echo an origin only if that list includes it.'
    overreach: A public API without credentials may allow every origin.
    match:
      - {use: permissive-cors.places}
      - {call: *set-header, when: [&origin {arg: ["0"], is: "(?i)access-control-allow-origin"}, {arg: ["1"], is: '\*|null'}]}
      - {assign: ["*.Access-Control-Allow-Origin"], when: [{arg: [value], is: '\*|null'}]}
      - {call: ["socket.io*"], when: [{arg: [0.cors.origin, 1.cors.origin], is: '\*|true'}]}
    taint:
      - sources: [{use: request}]
        sinks: [{call: *set-header, arg: ["1"], when: [*origin]}, {assign: ["*.Access-Control-Allow-Origin"], arg: [value]}]

  - bind: debug-enabled
    remedy: Remove the debug endpoint or middleware, or enable it only when process.env.NODE_ENV is "development". Keep the inspector on 127.0.0.1.
    overreach: Operators may need diagnostics, behind authentication.
    match:
      - {use: debug-enabled.places}
      - {call: [inspector.open], when: [{arg: ["1"], is: '0\.0\.0\.0|::'}]}

  - bind: stack-trace-exposure
    remedy: Log the error on the server, and answer with a fixed message such as "Internal error".
    overreach: A message written for the user, such as why a field was refused, should still reach them.
    taint:
      - sources: [{value: ["*.stack"]}]
        sinks: [{use: responses, when: [{not: {nearby: [{value: [process.env.NODE_ENV]}]}}]}]
    # A failure that the program did not expect, passed on as it came.
    query: |
      ((call_expression function: (member_expression object: (call_expression) @status) arguments: (arguments) @body) @finding
        (#match? @status "^\\w+\\.status\\(500\\)$")
        (#match? @body "^\\((e|err|error)\\)$|\\b(e|err|error)\\.(message|toString)\\b|:\\s*(e|err|error)\\s*[,}]")
        (#not-match? @body "NODE_ENV"))

  - bind: secret-logged
    remedy: Leave the secret out of the message, and log who or what it belongs to instead.
    overreach: A tool whose job is to show a new secret once must print it.
    query: |
      ((call_expression function: (member_expression) @logger
          arguments: (arguments [(identifier) @name (member_expression property: (property_identifier) @name)
            (object (shorthand_property_identifier) @name)
            (binary_expression operator: "+" right: [(identifier) @name (member_expression property: (property_identifier) @name)])
            (template_string (template_substitution [(identifier) @name (member_expression property: (property_identifier) @name)]))])) @finding
        (#match? @logger "(?i)\\b(console|log|logger)\\.(log|info|warn|error|debug)$")
        (#match? @name "(?i)(password|passwd|passphrase|secret|jwt|authorization|(api|private|secret)_?key|(access|refresh|auth|reset|session)_?token)$")
        (#not-match? @name "^(is|has|show|use|needs?|valid)[A-Z]"))

  - bind: permissive-file-mode
    remedy: Use the mode 0o600 for a file and 0o700 for a folder, or 0o644 and 0o755 if others must read it.
    overreach: A folder that several accounts share needs a group and 0o770.
    match:
      - {call: ["fs*.chmod", "fs*.chmodSync", "fs*.fchmod", "fs*.fchmodSync"],
          when: [{arg: ["1"], any: [{bits: 2}, {is: "0?[67][67][67]"}]}]}
      - {call: ["fs*.writeFile", "fs*.writeFileSync", "fs*.appendFile", "fs*.appendFileSync", "fs*.mkdir", "fs*.mkdirSync",
          "fs*.createWriteStream"], when: [{arg: [1.mode, 2.mode], bits: 2}]}
      - {call: ["fs*.mkdir", "fs*.mkdirSync", "fs*.open", "fs*.openSync"], when: [{arg: ["1", "2"], bits: 2}]}
      - {call: [process.umask], when: [{arg: ["0"], is: "0"}]}

  - bind: insecure-temp-file
    remedy: Make a private folder with fs.mkdtemp(path.join(os.tmpdir(), "app-")), and write inside it.
    overreach: A file that another program must find needs an agreed place outside the shared folder.
    match:
      - call: ["fs*.writeFile", "fs*.writeFileSync", "fs*.appendFile", "fs*.appendFileSync", "fs*.createWriteStream"]
        when:
          - {arg: ["0"], any: [{text: '^(/var)?/tmp/'}, {from: [os.tmpdir]},
              {from: [path.join], nearby: [{call: [path.join], when: [{arg: ["0"], is: "(/var)?/tmp/?"}]}]}]}
          - not: {arg: ["0"], from: ["fs*.mkdtemp*", "crypto.random*", "uuid*", "nanoid*"]}
          - not: {arg: [1.flags, 2.flag], is: ".x.?"}

  - bind: unbounded-body
    remedy: >-
      Add up chunk.length as the data arrives, and call req.destroy() once it passes a limit. Give a body parser or multer a
      limit of a few megabytes.
    overreach: A large upload needs a higher limit, and should be streamed to disk.
    match:
      - {use: unbounded-body.places}
      - call: [http.IncomingMessage.on]
        when:
          - {arg: ["0"], is: data}
          - not: {anywhere: [{call: ["http.IncomingMessage*.destroy", http.IncomingMessage.pause]},
              {call: ["*.writeHead", "*.status"], when: [{arg: ["0"], is: "413"}]},
              {assign: ["*.statusCode"], when: [{arg: [value], is: "413"}]}]}

  - bind: hardcoded-credential
    remedy: Read the secret from process.env with no literal default, and stop with an error if it is not set.
    overreach: Names of settings, labels and test fixtures are not credentials.
    match:
      - {use: hardcoded-credential.places}
      - call: [jsonwebtoken.sign, jsonwebtoken.verify, crypto.createHmac, crypto.createCipheriv, crypto.createDecipheriv, "*.AES.encrypt"]
        when: [{arg: ["1"], constant: true}, {not: {arg: ["1"], is: "null|false|"}}]
      - {call: [crypto.pbkdf2, crypto.pbkdf2Sync, crypto.scrypt, crypto.scryptSync],
          when: [{arg: ["0"], constant: true}, {not: {arg: ["0"], is: "^$"}}]}
      - call: [jsonwebtoken.sign, jsonwebtoken.verify, crypto.createHmac]
        when: [{arg: ["1"], from: [process.env], text: '^[^\x00]{4,}$'}]
      - {call: [sequelize, sequelize.Sequelize], when: [{arg: ["2"], constant: true, is: ".+", not: {is: "null|undefined"}}]}
      - assign: ["?.password", "?.pass"]
        when:
          - {arg: [value], constant: true, is: '\S+', not: {is: "null|undefined|true|false"}}
          - anywhere: [{call: ["mysql*.create*", pg.Pool, pg.Client, knex, mssql.connect, "*redis*", nodemailer.createTransport]}]
    query: |
      ([(variable_declarator name: (identifier) @name value: [(string (string_fragment) @value) @finding
            (binary_expression operator: ["||" "??"] right: (string (string_fragment) @value) @finding)])
        (pair key: (property_identifier) @name value: [(string (string_fragment) @value) @finding
            (binary_expression operator: ["||" "??"] right: (string (string_fragment) @value) @finding)])
        (public_field_definition name: (property_identifier) @name value: (string (string_fragment) @value) @finding)
        (assignment_expression left: (member_expression property: (property_identifier) @name)
          right: (string (string_fragment) @value) @finding)]
        (#match? @name "(?i)(password|passwd|passphrase|secret|(api|secret|private|access|encryption|crypto|signing|jwt)_?key|(api|auth|access|bot)_?token)$")
        (#not-match? @name "(?i)^(invalid|wrong|incorrect|missing|forgot|confirm|show|hide|enter|weak)|storage")
        (#match? @value "^[!-~]{4,}$")
        (#not-eq? @name @value)
        (#not-match? @value "^[a-z]+([.:][a-z]+)+$")
        (#not-match? @value "(?i)^([#./<{$*]|https?:|[a-z_:.-]*(password|token|api_?-?key)[a-z_:.-]*$|(string|required|hidden|text|none|true|false)$)"))
      ((binary_expression left: [(identifier) @name (member_expression property: (property_identifier) @name)]
          operator: ["===" "==" "!==" "!="] right: (string) @value) @finding
        (#match? @name "(?i)(password|passwd|secret|api_?key)$")
        (#match? @value "^.{5,}$"))
      ((string) @finding (#match? @finding "^.(mongodb([+]srv)?|postgres(ql)?|mysql|rediss?|amqps?)://[^:/@ ]*:[^@/ <$]+@"))
