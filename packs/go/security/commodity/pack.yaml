summary: Flaws in Go's standard library, x/crypto and the modules that most services use.
limits: >-
  Flow is followed inside one package. Text from elsewhere counts as input in SQL that is put together, in shell text and in a
  program's name; for paths and URLs only rows, context values and responses do. A check in middleware is not seen. A test of the addresses that a
  host resolves to counts as a fix for SSRF, although the host may resolve differently a moment later. There is no rule for XXE,
  as encoding/xml resolves no external entity, and bindings to libxml2 are not read. Decoding with gob is left to gosec.

words:
  key: [key]
  random-text: [string, str, id, uuid, code, bytes, charset, letters, chars]
  private: [password, passwd, passphrase, secret, apikey, privatekey, secretkey, accesstoken, refreshtoken, sessiontoken, authtoken]
  about-a-secret: [file, path, name, username, email, id, url, env, hash, hashed, masked, redacted]

facts:
  request:
    - value: [net/http.Request.Body, net/http.Request.Form, net/http.Request.PostForm, net/http.Request.MultipartForm,
        net/http.Request.Header, net/http.Request.URL, net/http.Request.RequestURI, mime/multipart.FileHeader.Filename]
    - call: [net/http.Request.FormValue, net/http.Request.PostFormValue, net/http.Request.FormFile, net/http.Request.PathValue,
        net/http.Request.Cookie, net/http.Request.Cookies, net/http.Request.Referer, net/http.Request.UserAgent,
        net/http.Request.BasicAuth, net/http.Request.MultipartReader, github.com/gorilla/mux.Vars,
        github.com/gorilla/websocket.Conn.ReadMessage, google.golang.org/grpc/metadata.FromIncomingContext]
    - {call: [github.com/gorilla/websocket.Conn.ReadJSON, net.Conn.Read], arg: ["0"]}
    - {call: [net.PacketConn.ReadFrom, net.UDPConn.ReadFrom*], arg: ["0"]}
    - {call: [bufio.NewScanner, bufio.NewReader, io.ReadAll, encoding/json.NewDecoder], when: [{arg: ["0"], type: [net.Conn, net.TCPConn], not: {from: [net.Dial*, crypto/tls.Dial*]}}]}
    - {parameter: {index: 1, type: ["*pb.*Request", "*proto.*Request"]}}
  # What the user of a command types. It may choose files and hosts, but not SQL or shell text.
  console:
    - {value: [os.Args, os.Stdin]}
    - {call: [flag.Arg, flag.Args, bufio.Scanner.Text, bufio.Reader.ReadString]}
    - {call: [fmt.Scan, fmt.Scanln, fmt.Scanf], arg: ["*"]}
  # What someone else may have chosen earlier.
  second-hand:
    - {call: [database/sql.Row.Scan, database/sql.Rows.Scan], arg: ["*"]}
    - {call: [context.Context.Value]}
  # Places that the program or its operator chose.
  own-paths:
    - {call: [os.Executable, os.Getwd, os.UserHomeDir, os.TempDir, os.MkdirTemp, os.File.Name], when: [{not: {arg: [receiver], from: [os.Open*, os.Create]}}]}
  argument:
    - {parameter: {entry: true, type: [string, "[]string", "[]byte", "map[string]string", "map[string]any", any, net/url.Values]}}
    - {parameter: {entry: true, name: "(?i)^(filters?|params|input|criteria|search|opts|options|form|payload|user|query|q|f|p|u)$"}}
  # Other packages may pass anything to these, in a whole program too.
  exported-argument:
    - {parameter: {function: "^[A-Z]", type: [string, "[]string"]}}
  # These leave only letters, digits and harmless signs.
  encoded:
    - call: [encoding/hex.EncodeToString, encoding/base64.Encoding.EncodeToString, encoding/base32.Encoding.EncodeToString,
        crypto/sha256.Sum256, net.ParseIP, net/netip.ParseAddr, time.Parse, time.ParseDuration, github.com/google/uuid.Parse]
  url-escaped:
    - {call: [net/url.QueryEscape, net/url.PathEscape, net/url.Values.Encode]}
  well-formed:
    - {call: [strconv.Atoi, strconv.ParseInt, strconv.ParseUint, strconv.ParseFloat, net/netip.ParseAddr, github.com/google/uuid.Parse, github.com/google/uuid.Validate], arg: ["0"], outcome: returns}
    - {call: [net.ParseIP], arg: ["0"], outcome: "true"}
  one-line.sanitizers:
    - {use: encoded}
    - {use: url-escaped}
    - {call: [strconv.Quote, strconv.QuoteToASCII, encoding/json.Marshal, strings.Fields, mime.WordEncoder.Encode, net/mail.ParseAddress, net/mail.ParseAddressList, net/mail.Address.String, net/url.URL.EscapedPath]}
    - {call: [strings.Map], when: [{not: {arg: ["0"], is: 'unicode\.To.*'}}]}
    # The server refuses a request whose target or headers hold a raw line break.
    - {value: [net/http.Request.Header, net/http.Request.RequestURI, net/url.URL.RawQuery]}
    - {call: [net/http.Request.UserAgent, net/http.Request.Referer, net/url.URL.String, net/url.URL.RequestURI]}
  one-line.guards:
    - {use: well-formed}
    - {call: [strings.Contains, strings.ContainsRune], arg: ["0"], outcome: "false", when: [{arg: ["1"], is: '\n|10'}]}
    - {call: [strings.ContainsFunc], arg: ["0"], outcome: "false", when: [{arg: ["1"], is: 'unicode\.Is(Control|Space)'}]}
    - {call: [net/mail.ParseAddress], arg: ["0"], outcome: returns}

  sql-injection.sinks:
    - call: [database/sql.*.Query, database/sql.*.QueryRow, database/sql.*.Exec, database/sql.*.Prepare,
        github.com/jmoiron/sqlx.*.Queryx, github.com/jmoiron/sqlx.*.QueryRowx, github.com/jmoiron/sqlx.*.MustExec,
        github.com/jmoiron/sqlx.*.NamedExec, github.com/jmoiron/sqlx.*.NamedQuery, github.com/jmoiron/sqlx.*.Preparex,
        gorm.io/gorm.DB.Raw, gorm.io/gorm.DB.Exec]
      arg: ["0"]
      when: [&statement {not: {arg: [receiver], type: [database/sql.Stmt, github.com/jmoiron/sqlx.Stmt, github.com/jmoiron/sqlx.NamedStmt]}}]
    - call: [database/sql.*.QueryContext, database/sql.*.QueryRowContext, database/sql.*.ExecContext,
        database/sql.*.PrepareContext, github.com/jmoiron/sqlx.*.Get, github.com/jmoiron/sqlx.*.Select,
        github.com/jmoiron/sqlx.*.QueryxContext, github.com/jmoiron/sqlx.*.QueryRowxContext,
        github.com/jmoiron/sqlx.*.NamedExecContext, github.com/jackc/pgx*.Query, github.com/jackc/pgx*.QueryRow, github.com/jackc/pgx*.Exec]
      arg: ["1"]
      when: [*statement]
    - {call: [github.com/jmoiron/sqlx.*.GetContext, github.com/jmoiron/sqlx.*.SelectContext], arg: ["2"], when: [*statement]}
  sql-injection.clauses:
    - call: [gorm.io/gorm.DB.Where, gorm.io/gorm.DB.Or, gorm.io/gorm.DB.Not, gorm.io/gorm.DB.Order, gorm.io/gorm.DB.Group,
        gorm.io/gorm.DB.Having, gorm.io/gorm.DB.Joins, gorm.io/gorm.DB.Select, gorm.io/gorm.DB.Table, gorm.io/gorm.Expr]
      arg: ["0"]
      when: [{type: [string]}]
    # gorm reads a string in this place as a condition, not as a key.
    - {call: [gorm.io/gorm.DB.First, gorm.io/gorm.DB.Last, gorm.io/gorm.DB.Take, gorm.io/gorm.DB.Find, gorm.io/gorm.DB.Delete], arg: ["1"], when: [{type: [string]}]}
  sql-injection.sanitizers:
    - {use: encoded}
    - {call: [github.com/lib/pq.QuoteIdentifier, github.com/lib/pq.QuoteLiteral, github.com/jackc/pgx.Identifier.Sanitize]}
    - {call: [github.com/jmoiron/sqlx.In, github.com/jmoiron/sqlx.Named], when: [{arg: ["0"], tainted: false}]}

  command-injection.programs:
    - {call: [os/exec.Command, os.StartProcess, syscall.Exec, syscall.ForkExec], arg: ["0"]}
    - {call: [os/exec.CommandContext], arg: ["1"]}
    - {assign: [os/exec.Cmd.Path], arg: [value]}
    - {call: [golang.org/x/crypto/ssh.Session.Run, golang.org/x/crypto/ssh.Session.Start, golang.org/x/crypto/ssh.Session.Output, golang.org/x/crypto/ssh.Session.CombinedOutput], arg: ["0"]}
  command-injection.shells:
    # An interpreter runs its first argument that is not an option. Later ones are data, as in sh -c 'ls "$1"' sh NAME.
    - call: [os/exec.Command]
      arg: ["1.."]
      when:
        - {arg: ["0"], is: &interpreter '(?i)(.*[/\\])?((a|ba|c|da|fi|k|tc|z)?sh|python|pypy|perl|ruby|node|nodejs|php|lua|luajit|tclsh|rscript|deno|bun|npx|env|sudo|doas|nohup|nice|timeout|time|setsid|chroot|busybox|xargs)[0-9.]*(\.exe)?'}
        - any:
            - {arg: ["1"], tainted: true}
            - {arg: ["2"], tainted: true, not: {arg: ["1"], not: {is: &option '-.*|[0-9]+[smh]?|eval'}}}
            - {arg: ["3"], tainted: true, not: {arg: ["2"], not: {is: &run-text '-[a-z]*[ce]'}}}
    - call: [os/exec.CommandContext]
      arg: ["2.."]
      when:
        - {arg: ["1"], is: *interpreter}
        - any:
            - {arg: ["2"], tainted: true}
            - {arg: ["3"], tainted: true, not: {arg: ["2"], not: {is: *option}}}
            - {arg: ["4"], tainted: true, not: {arg: ["3"], not: {is: *run-text}}}
    # These read program text wherever it stands.
    - {call: [os/exec.Command], arg: ["1.."], when: [{arg: ["0"], is: &launcher '(?i)(.*[/\\])?(cmd|powershell|pwsh|wscript|cscript|osascript|su|runuser|watch|ssh|[gm]?awk|sqlite3|.*\.bat|.*\.cmd)(\.exe)?'}]}
    - {call: [os/exec.CommandContext], arg: ["2.."], when: [{arg: ["1"], is: *launcher}]}
    - {call: [os/exec.Command], arg: ["1.."], when: [{arg: ["1.."], is: &nested '(.*/)?(ba|da|z)?sh|-exec|-execdir|--eval|--command'}, {not: {arg: ["0"], is: *interpreter}}]}
    - {call: [os/exec.CommandContext], arg: ["2.."], when: [{arg: ["2.."], is: *nested}, {not: {arg: ["1"], is: *interpreter}}]}
    - {call: [os/exec.Command], arg: ["3.."], when: [{arg: ["1", "2", "3"], is: &shell '(.*/)?(ba|da|z)?sh'}, {arg: ["0"], is: '(.*/)?(sudo|doas|env|timeout|nohup|nice|chroot|busybox|xargs)'}]}
    - {call: [os/exec.CommandContext], arg: ["4.."], when: [{arg: ["2", "3", "4"], is: *shell}, {arg: ["1"], is: '(.*/)?(sudo|doas|env|timeout|nohup|nice|chroot|busybox|xargs)'}]}
    # A shell that the environment names.
    - {call: [os/exec.Command], arg: ["2"], when: [{arg: ["0"], constant: false}, {arg: ["1"], is: '-[il]*c|/[cC]'}]}
    - {call: [os/exec.CommandContext], arg: ["3"], when: [{arg: ["1"], constant: false}, {arg: ["2"], is: '-[il]*c|/[cC]'}]}
    - {call: [syscall.Exec, syscall.ForkExec, os.StartProcess], arg: ["1"], when: [{arg: ["0"], is: *shell}]}
    - assign: [os/exec.Cmd.Args]
      arg: [value]
      when:
        - any:
            - {arg: [value.0], is: *interpreter}
            - {arg: [value.0], is: *launcher}
            - nearby:
                - {call: [os/exec.Command, os/exec.CommandContext, os/exec.LookPath], when: [{arg: ["0", "1"], is: *shell}]}
                - {assign: [os/exec.Cmd.Path], when: [{arg: [value], is: *shell}]}
    - {assign: [os/exec.Cmd.Stdin], arg: [value], when: [&reads-script {nearby: [{call: [os/exec.Command], when: [{arg: ["0"], is: *shell}, {arg: ["1"], present: false}]}]}]}
    - {call: [fmt.Fprint*, io.WriteString], arg: ["1.."], when: [{arg: ["0"], from: [os/exec.Cmd.StdinPipe]}, *reads-script]}
    - {call: ["*.Write"], arg: ["0"], when: [{arg: [receiver], from: [os/exec.Cmd.StdinPipe]}, *reads-script]}
  command-injection.sanitizers:
    - {use: encoded}
    - {call: ["*/shellescape.Quote", "*/go-shellquote.Join"]}
    - {call: [strings.ReplaceAll, strings.Replace], when: [{arg: ["1"], is: "'"}, {arg: ["2"], is: '''\\''''|''"''"'''}]}

  path-traversal.sinks:
    - call: [os.Open, os.OpenFile, os.Create, os.ReadFile, os.WriteFile, os.Remove, os.RemoveAll, os.Mkdir, os.MkdirAll,
        os.ReadDir, os.Chmod, os.Chown, os.Truncate, os.OpenRoot, os.OpenInRoot, os.DirFS, io/ioutil.ReadFile, io/ioutil.WriteFile,
        io/ioutil.ReadDir, path/filepath.Walk, path/filepath.WalkDir, path/filepath.Glob, archive/zip.OpenReader, net/http.Dir]
      arg: ["0"]
    - {call: [os.Rename, os.Link, os.Symlink], arg: ["0", "1"]}
    - {call: [html/template.ParseFiles, text/template.ParseFiles], arg: ["*"]}
    - {call: [os/exec.Command], arg: ["1.."], when: [{arg: ["0"], is: &file-tool '(.*/)?(cat|rm|cp|mv)'}]}
    - {call: [os/exec.CommandContext], arg: ["2.."], when: [{arg: ["1"], is: *file-tool}]}
    # ServeFile itself refuses a URL path that holds "..".
    - {call: [net/http.ServeFile], arg: ["2"], when: [{any: [{not: {from: [net/url.URL.Path]}}, {from: [net/url.URL.Query]}]}]}
  path-traversal.sanitizers:
    - {use: encoded}
    - {call: [path/filepath.Base, path.Base, path/filepath.Ext, path.Ext, path/filepath.Localize, net/url.PathEscape, net/url.QueryEscape, "*/filepath-securejoin.SecureJoin", os.ReadDir, io/fs.DirEntry.Name, io/fs.FileInfo.Name, os.CreateTemp, os.MkdirTemp]}
    # mime/multipart keeps only the base of an uploaded file's name.
    - {value: [mime/multipart.FileHeader.Filename]}
    - {call: [mime/multipart.Part.FileName]}
    - {call: [strings.ReplaceAll], when: [{arg: ["1"], is: /}]}
  path-traversal.guards:
    - {use: well-formed}
    - {call: [path/filepath.IsLocal, io/fs.ValidPath], arg: ["0"], outcome: "true", when: [{not: {from: [path/filepath.Join, path.Join], text: '^[^\x00]'}}]}
    - {call: [path/filepath.Localize], arg: ["0"], outcome: returns}
    - {call: [strings.Contains], arg: ["0"], outcome: "false", when: [{arg: ["1"], is: /}]}
    - {call: [strings.ContainsRune], arg: ["0"], outcome: "false", when: [{arg: ["1"], is: '47'}]}
    # Without the separator, /srv/files would also admit /srv/files-private.
    - call: [strings.HasPrefix]
      arg: ["0"]
      outcome: "true"
      when:
        - {from: [path/filepath.Clean, path/filepath.Abs, path/filepath.Join, path/filepath.EvalSymlinks, path.Clean, path.Join]}
        - {arg: ["1"], text: '[/\\]$'}
    - {call: [strings.HasPrefix, strings.Contains], arg: ["0"], outcome: "false", when: [{from: [path/filepath.Rel]}, {arg: ["1"], text: '^\.\.'}]}
  # These rule out "..", which is enough for a name under a folder. A whole path may still be /etc/passwd.
  under-a-folder.sanitizers:
    - {use: path-traversal.sanitizers}
    - {call: [path/filepath.Clean, path.Clean], when: [{arg: ["0"], text: '^/\x00$'}]}
    - {call: [path/filepath.Join, path.Join], when: [{arg: ["0"], is: /}, {arg: ["2"], present: false}]}
    - {call: [strings.ReplaceAll], when: [{arg: ["1"], is: '\.\.'}]}
  under-a-folder.guards:
    - {use: path-traversal.guards}
    # Joining resolves each "..", so a later test finds none.
    - {call: [strings.Contains], arg: ["0"], outcome: "false", when: [{arg: ["1"], is: '\.\.'}, &unresolved {not: {any: [{from: [path/filepath.Join, path.Join, path/filepath.Abs]}, {from: [path/filepath.Clean, path.Clean], text: '^[^\x00]*[^\x00/]/'}]}}]}
    - {call: [strings.HasPrefix], arg: ["0"], outcome: "false", when: [{from: [path/filepath.Clean, path.Clean]}, {arg: ["1"], text: '^\.\.'}, *unresolved]}
  folder-argument:
    - {parameter: {name: "(?i)(dir|directory|folder|root|base|basepath|rootpath|dirpath|dest|dst|destination|destpath|outputpath|storagepath|uploadpath|prefix)$"}}
  compressed:
    - call: [compress/gzip.NewReader, compress/zlib.NewReader, compress/flate.NewReader, compress/bzip2.NewReader, compress/lzw.NewReader, archive/zip.File.Open]

  xss.sinks:
    - {call: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, io.WriteString], arg: ["1.."], when: [{arg: ["0"], type: &response [net/http.ResponseWriter, github.com/gin-gonic/gin.ResponseWriter, github.com/labstack/echo.Response]}, &as-page {any: [{not: {nearby: [{use: other-content}]}}, {nearby: [{call: [net/http.Header.Set], when: [{arg: ["1"], is: "text/html.*"}]}]}]}]}
    - {call: ["*.Write", "*.WriteString"], arg: ["0"], when: [{arg: [receiver], type: *response}, *as-page]}
    - {call: [text/template.Template.Execute, text/template.Template.ExecuteTemplate], arg: ["1.."], when: [{arg: ["0"], type: *response}, *as-page]}
    - {call: [bytes.Buffer.WriteTo], arg: [receiver], when: [{arg: ["0"], type: *response}, *as-page]}
    - {use: xss.trusted}
  xss.trusted:
    - {call: [html/template.HTML, html/template.HTMLAttr, html/template.JS, html/template.JSStr, html/template.URL, html/template.CSS], arg: ["0"]}
  other-content:
    - {call: [net/http.Header.Set, net/http.Header.Add], when: [{arg: ["0"], is: '(?i)content-type'}, {arg: ["1"], is: '(?i)(text/(plain|csv|event-stream|css)|application/(.*json|octet-stream|pdf|zip)|image/(png|jpeg|gif|webp)).*'}]}
  xss.by-hand:
    - {return: {entry: true}, arg: [value], when: [{type: [string, "[]byte"]}, {before: &markup '(?i)<(html|body|div|span|p|a|h[1-6]|li|ul|td|tr|table|b|i|em|strong|img|input|script|form|option|textarea|label|button|pre)[ >]'}]}
    - {call: [fmt.Fprintf], arg: ["2.."], when: [{arg: ["1"], text: *markup}]}
    - {call: [fmt.Fprint, fmt.Fprintln, io.WriteString], arg: ["1"], when: [{before: *markup}, {not: {arg: ["0"], type: [strings.Builder, bytes.Buffer]}}]}
    - {call: ["*.Write"], arg: ["0"], when: [{arg: [receiver], type: *response}, {before: *markup}]}
    - {call: [text/template.Template.Execute, text/template.Template.ExecuteTemplate], arg: ["1.."], when: [{anywhere: [{call: [text/template.Template.Parse], when: [{arg: ["0"], text: *markup}]}]}]}
    - {use: xss.trusted}
  xss.sanitizers:
    - {use: encoded}
    - {use: url-escaped}
    - call: [html.EscapeString, "*/template.HTMLEscapeString", "*/template.HTMLEscaper", "*/template.JSEscapeString",
        "*/template.URLQueryEscaper", encoding/json.Marshal, encoding/json.MarshalIndent, html/template.Template.Execute*,
        github.com/microcosm-cc/bluemonday.Policy.Sanitize*, os.ReadFile, io/ioutil.ReadFile]
    - {call: [strings.ReplaceAll], when: [{arg: ["1"], is: "<"}]}

  fetched-address:
    - {call: [net/http.Get, net/http.Head, net/http.Post, net/http.PostForm, net/http.Client.Get, net/http.Client.Head, net/http.Client.Post, net/http.Client.PostForm, github.com/gorilla/websocket.Dialer.Dial], arg: ["0"]}
    - {call: [net/http.NewRequest], arg: ["1"]}
    - {call: [net/http.NewRequestWithContext], arg: ["2"]}
  ssrf.sinks:
    - {use: fetched-address, when: [&in-host {before: '^([a-zA-Z\x00]*:/{0,2}[^/?#]*|[^/?#]*)$'}, {not: {anywhere: [{use: ssrf.dialers}]}}]}
    - {call: [net.Dial, net.DialTimeout, net.Dialer.Dial, crypto/tls.Dial], arg: ["1"]}
    - {call: [net.Dialer.DialContext, crypto/tls.Dialer.DialContext, crypto/tls.DialWithDialer], arg: ["2"], when: [{not: {anywhere: [{use: ssrf.dialers}]}}]}
    - {call: [net/http/httputil.NewSingleHostReverseProxy], arg: ["0"], when: [*in-host]}
    - {assign: [net/url.URL.Host], arg: [value], when: [{arg: [receiver], from: [net/http.NewRequest*]}]}
  # A dialer that looks at the address that it is about to reach.
  ssrf.dialers:
    - {assign: [net.Dialer.Control, net.Dialer.ControlContext, net/http.Transport.DialContext], when: [{anywhere: [{call: [net.IP.IsPrivate, net/netip.Addr.IsPrivate]}]}]}
  url-join:
    - {call: [net/url.JoinPath], arg: ["1.."]}
    - {call: [net/url.URL.JoinPath], arg: ["*"]}
  ssrf.resolved:
    - {call: [net.LookupIP, net.LookupHost], arg: ["0"], outcome: returns, when: [&public {anywhere: [{call: [net.IP.IsPrivate, net/netip.Addr.IsPrivate]}]}]}
    - {call: [net.Resolver.Lookup*], arg: [host], outcome: returns, when: [*public]}
  host.guards:
    - {call: [strconv.Atoi], arg: ["0"], outcome: returns}
    - {call: [strings.HasPrefix], arg: ["0"], outcome: "true", when: [{arg: ["1"], text: '^https?://[^/]+/'}]}
    - {call: [strings.HasSuffix], arg: ["0"], outcome: "true", when: [{from: [net/url.URL.Hostname, net/url.URL.Host]}, {arg: ["1"], text: '^\.'}]}
    - {call: [strings.EqualFold], arg: ["0"], outcome: "true", when: [{from: [net/url.URL.Hostname, net/url.URL.Host]}, {arg: ["1"], tainted: false}]}

  open-redirect.sinks:
    - {call: [net/http.Redirect], arg: ["2"]}
    - {call: [net/http.Header.Set, net/http.Header.Add], arg: ["1"], when: [{arg: ["0"], is: '(?i)location'}]}

  log.sinks:
    - {call: [log.Print*, log.Fatal*, log.Panic*, log.Logger.Print*, log.Logger.Fatal*, log.Logger.Panic*], arg: ["*"]}
    # slog quotes attributes, but its default handler prints the message as it is.
    - {call: [log/slog.Debug, log/slog.Info, log/slog.Warn, log/slog.Error], arg: ["0"]}
  response.text:
    - {call: [net/http.Error], arg: ["1"]}
    - {call: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, io.WriteString], arg: ["1.."], when: [{arg: ["0"], type: *response}]}
    - {call: ["*.Write", "*.WriteString"], arg: ["0"], when: [{arg: [receiver], type: *response}]}
    - {call: [encoding/json.Encoder.Encode], arg: ["0"], when: [{nearby: [{call: [encoding/json.NewEncoder], when: [{arg: ["0"], type: *response}]}]}]}
  response.failure:
    - {call: [net/http.Error], arg: ["1"], when: [{arg: ["2"], is: "500"}]}

  body-limit:
    - {call: [net/http.MaxBytesHandler]}
    - {call: [net/http.MaxBytesReader], when: [{nearby: [{call: ["*.ServeHTTP", github.com/gin-gonic/gin.Context.Next]}]}]}
  unbounded-body.readers: []
  origin.sinks:
    - {call: [net/http.Header.Set, net/http.Header.Add], arg: ["1"], when: [{arg: ["0"], is: '(?i)access-control-allow-origin'}]}
  permissive-cors.settings:
    - {call: [net/http.Header.Set, net/http.Header.Add], when: [{arg: ["0"], is: '(?i)access-control-allow-origin'}, {arg: ["1"], is: '\*|null'}]}
    - {call: [github.com/rs/cors.AllowAll, github.com/rs/cors.Default]}
    - {assign: [github.com/rs/cors.Options.AllowedOrigins], when: [{arg: [value.0, value.1], is: '(https?://)?\*'}]}
  insecure-cookie.settings:
    - {literal: [net/http.Cookie], when: [{arg: [Secure], any: [{present: false}, {is: "false", constant: true}]}, &kept {arg: [Value], present: true, not: {is: "^$", constant: true}}, &sent {not: {nearby: [{call: [net/http.Request.AddCookie, "*.SetCookies"]}]}}]}
  script-readable-cookie.settings:
    - {literal: [net/http.Cookie], when: [{arg: [HttpOnly], any: [{present: false}, {is: "false"}]}, *kept, *sent, {not: {arg: [Name], is: '(?i).*(csrf|xsrf|theme|lang|locale|consent|pref).*'}}]}
  debug-enabled.settings:
    - {value: [net/http/pprof.Index]}
    - {call: [net/http/pprof.Index, expvar.Handler]}

rules:
  - bind: sql-injection
    remedy: >-
      Keep the SQL text constant and pass values as arguments: db.Query("SELECT id FROM users WHERE name = ?", name).
      For a column, table or sort order, look the input up in a fixed map and use the map's value.
    overreach: Placeholders cannot stand for names or keywords, and a list for IN needs one placeholder for each value.
    reference: |
      package store

      import (
      	"database/sql"
      	"errors"
      )

      var sortColumns = map[string]string{"name": "name", "newest": "created_at DESC"}

      func Users(db *sql.DB, team, sort string) (*sql.Rows, error) {
      	order, ok := sortColumns[sort]
      	if !ok {
      		return nil, errors.New("unknown sort order")
      	}
      	return db.Query("SELECT id FROM users WHERE team = ? ORDER BY "+order, team)
      }
    supersedes: [gosec/G201, gosec/G202, gosec/G701]
    taint:
      - {sources: [{use: request}], sinks: [{use: sql-injection.sinks}, {use: sql-injection.clauses}], sanitizers: [{use: sql-injection.sanitizers}], guards: [{use: well-formed}], dangerous: &sql-signs "'\";("}
      - {sources: [{use: argument}, {use: console}], sinks: [{use: sql-injection.sinks, when: [&built {any: [{text: '[^\x00]'}, {from: [strings.Join, strings.Replace*, strings.Builder.String, bytes.Buffer.String]}]}]}, {use: sql-injection.clauses}], sanitizers: [{use: sql-injection.sanitizers}], guards: [{use: well-formed}], dangerous: *sql-signs}
      # A statement that is read whole, such as a migration, is not put together.
      - {sources: [{value: [<unseen>]}], sinks: [{use: sql-injection.sinks, when: [{text: '[^\x00]'}]}], sanitizers: [{use: sql-injection.sanitizers}], guards: [{use: well-formed}], dangerous: *sql-signs}
      # Text from out of sight does not belong between quotes, even if it was stored or a middleware passed it on.
      - {sources: [{use: exported-argument}, {parameter: {entry: true}}, {call: [context.Context.Value]}, {call: [database/sql.Row.Scan, database/sql.Rows.Scan], arg: ["*"]}], sinks: [{use: sql-injection.sinks, when: [{before: "^[^']*('[^']*'[^']*)*'[^']*$"}]}], sanitizers: [{use: sql-injection.sanitizers}], guards: [{use: well-formed}], dangerous: *sql-signs}

  - bind: nosql-injection
    remedy: >-
      Decode the request into a struct with string fields and build the filter yourself: bson.M{"name": in.Name}.
      Never use $where, or a map or JSON text from the caller as a filter.
    overreach: A search API that offers operators must translate each one that it allows.
    taint:
      - sources: [{use: request}, {use: argument}]
        sinks:
          - {call: &mongo [go.mongodb.org/mongo-driver*/mongo.Collection.Find*, go.mongodb.org/mongo-driver*/mongo.Collection.Update*, go.mongodb.org/mongo-driver*/mongo.Collection.Delete*, go.mongodb.org/mongo-driver*/mongo.Collection.CountDocuments, go.mongodb.org/mongo-driver*/mongo.Collection.Aggregate], arg: [1.$where]}
          - {literal: [go.mongodb.org/mongo-driver*.E], arg: [Value], when: [{arg: [Key], is: '\$where'}]}
          - {call: [go.mongodb.org/mongo-driver*/bson.UnmarshalExtJSON], arg: ["0"], when: [{nearby: [{call: *mongo}]}]}
        sanitizers: [{use: encoded}]
      - sources:
          - {call: [encoding/json.Decoder.Decode, "*.Bind", "*.BindJSON", "*.ShouldBindJSON", "*.BodyParser"], arg: ["0"], when: [&any-shape {type: ["map[string]any", go.mongodb.org/mongo-driver*.M]}]}
          - {call: [encoding/json.Unmarshal], arg: ["1"], when: [*any-shape]}
        sinks: [{call: *mongo, arg: ["1"]}]

  - bind: command-injection
    remedy: >-
      Name the program with a string literal and pass each input as its own argument: exec.Command("ls", "--", name).
      Never give input to sh -c or another interpreter. If the caller picks the program, look it up in a fixed map.
    overreach: Pipes, wildcards and redirection stop working without a shell, and must be done in Go.
    reference: |
      package tools

      import (
      	"context"
      	"os/exec"
      )

      func List(ctx context.Context, folder string) ([]byte, error) {
      	return exec.CommandContext(ctx, "ls", "-l", "--", folder).Output()
      }
    supersedes: [gosec/G204, gosec/G702]
    taint:
      - sources: [{use: request}, {use: argument}, {use: console}]
        sinks: [{use: command-injection.programs}, {use: command-injection.shells}]
        sanitizers: [{use: command-injection.sanitizers}]
        guards: [{use: well-formed}]
        dangerous: &shell-signs ";|&$`<>()\n'\""
      - {sources: [{use: exported-argument}, {parameter: {entry: true}}], sinks: [{use: command-injection.shells}], sanitizers: [{use: command-injection.sanitizers}], guards: [{use: well-formed}], dangerous: *shell-signs}
      - {sources: [{value: [<unseen>]}], sinks: [{use: command-injection.shells}], sanitizers: [{use: command-injection.sanitizers}, {use: own-paths}], guards: [{use: well-formed}], dangerous: *shell-signs}
      # The environment may name a program, as EDITOR does.
      - {sources: [{value: [<unseen>]}], sinks: [{use: command-injection.programs}], sanitizers: [{use: command-injection.sanitizers}, {use: own-paths}, {call: [os.Getenv, os.LookupEnv]}], guards: [{use: well-formed}], dangerous: *shell-signs}

  - bind: argument-injection
    remedy: >-
      Return an error if strings.HasPrefix(value, "-"), or put "--" before the input:
      exec.Command("git", "clone", "--", address).
    overreach: Some programs give "--" another meaning; git takes what follows it as paths.
    taint:
      - sources: [{use: request}, {use: argument}]
        sinks:
          - call: [os/exec.Command, os/exec.CommandContext]
            arg: ["1.."]
            when:
              - {arg: ["0", "1"], is: '(.*/)?(git|hg|tar|zip|curl|wget|rsync|scp|find|sed|nmap|psql|mysql|mysqldump|pg_dump)'}
              - {before: '^$'}
              - {not: {arg: ["*"], is: '--|--end-of-options|-m|--url'}}
        sanitizers: [{use: encoded}, {call: [path/filepath.Abs]}, {use: folder-argument}]
        guards:
          - {use: well-formed}
          - {call: [strings.HasPrefix], arg: ["0"], outcome: "false", when: [{arg: ["1"], is: "-"}]}
          - {call: [strings.HasPrefix], arg: ["0"], outcome: "true", when: [{arg: ["1"], text: '^[^-\x00]'}]}
          - {call: [net/url.ParseRequestURI], arg: ["0"], outcome: returns}
        dangerous: "= "

  - bind: code-injection
    remedy: >-
      Keep the script constant and hand it the input as a value, as with vm.Set("name", name).
      Load plugins only by names from a fixed map.
    overreach: A product whose purpose is to run its users' scripts needs a sandbox instead.
    taint:
      - sources: [{use: request}]
        sinks: [{call: &evaluate [plugin.Open, github.com/dop251/goja.Runtime.RunString, github.com/robertkrimen/otto.Otto.Run, github.com/robertkrimen/otto.Otto.Eval, github.com/yuin/gopher-lua.LState.DoString, github.com/traefik/yaegi/interp.Interpreter.Eval], arg: ["0"]}]
        sanitizers: [{use: encoded}, {call: [encoding/json.Marshal, strconv.Quote]}]
        dangerous: "'\"`[/"
      - {sources: [{use: argument}], sinks: [{call: *evaluate, arg: ["0"], when: [*built]}], sanitizers: [{use: encoded}, {call: [encoding/json.Marshal, strconv.Quote]}], dangerous: "'\"`[/"}

  - bind: template-injection
    remedy: 'Parse only constant template text, such as "Hello {{.}}", and pass the input as the data of Execute.'
    overreach: Templates that users are meant to write need data that holds nothing private and has no methods.
    supersedes: [gosec/G708]
    taint:
      - {sources: [{use: request}], sinks: [{call: &parse [text/template.Template.Parse, html/template.Template.Parse], arg: ["0"]}], sanitizers: [{use: encoded}, {call: [os.ReadFile]}], dangerous: "{"}
      - {sources: [{use: argument}], sinks: [{call: *parse, arg: ["0"], when: [*built]}], sanitizers: [{use: encoded}, {call: [os.ReadFile]}], dangerous: "{"}

  - bind: xpath-injection
    remedy: >-
      Select with a constant expression and compare the values in Go. Or return an error if
      strings.ContainsAny(value, `'"`) before you put the value between quotes.
    overreach: Refusing quotes also refuses names such as O'Brien.
    taint:
      - sources: [{use: request}, {use: argument}]
        sinks:
          - {call: [github.com/antchfx/*query.Find, github.com/antchfx/*query.FindOne, github.com/antchfx/*query.Query, github.com/antchfx/*query.QueryAll], arg: ["1"], when: [&built-or-sent {any: [{text: '[^\x00]'}, {from: [net/http.Request.*]}]}]}
          - {call: [github.com/antchfx/xpath.Compile, github.com/antchfx/xpath.MustCompile], arg: ["0"], when: [*built-or-sent]}
        sanitizers: [{use: encoded}, {call: [strings.ReplaceAll], when: [{arg: ["1"], is: "'"}]}]
        guards: [{use: well-formed}, {call: [strings.Contains, strings.ContainsAny], arg: ["0"], outcome: "false", when: [{arg: ["1"], is: ".*'.*"}]}]
        dangerous: "'\""

  - bind: ldap-injection
    remedy: Wrap each value of a filter in ldap.EscapeFilter, and each value of a distinguished name in ldap.EscapeDN.
    overreach: Escaping a whole filter, or a wildcard that the code itself adds, makes it match nothing.
    taint:
      - sources: [{use: request}, {use: argument}]
        sinks:
          - {call: [github.com/go-ldap/ldap.NewSearchRequest], arg: ["6"], when: [*built-or-sent]}
          - {assign: [github.com/go-ldap/ldap.SearchRequest.Filter], arg: [value], when: [*built-or-sent]}
          - {call: [github.com/go-ldap/ldap.NewSearchRequest, github.com/go-ldap/ldap.Conn.Bind, github.com/go-ldap/ldap.New*Request], arg: ["0"], when: [{before: '=$'}]}
        sanitizers: [{use: encoded}, {call: [github.com/go-ldap/ldap.EscapeFilter, github.com/go-ldap/ldap.EscapeDN, github.com/go-ldap/ldap.Conn.Search]}]
        dangerous: "*()\\,"

  - bind: log-injection
    remedy: >-
      Log input with %q, as in log.Printf("user %q", name), or as an attribute: slog.Info("login", "user", name).
      Or remove "\n" and "\r" with strings.ReplaceAll.
    overreach: Quoting makes text of several lines, such as a stack trace, hard to read.
    supersedes: [gosec/G706]
    taint:
      - {sources: [{use: request}], sinks: [{use: log.sinks}], sanitizers: [{use: one-line.sanitizers}], guards: [{use: one-line.guards}], dangerous: "\n"}
      - sources: [{parameter: {entry: true, type: [string], name: "(?i)user|input|msg|message|email|comment|query"}}]
        sinks:
          - {use: log.sinks}
          - {return: {entry: true, function: "^(log|Log)([A-Z]|$)|[a-z]Log([A-Z]|$)"}, arg: [value], when: [{type: [string]}, *built]}
        sanitizers: [{use: one-line.sanitizers}]
        guards: [{use: one-line.guards}]
        dangerous: "\n"

  - bind: header-injection
    remedy: >-
      Return an error if strings.ContainsAny(value, "\r\n") for each value that goes into a header, such as the recipient and
      the subject. Parse addresses with mail.ParseAddress.
    overreach: A message's body may hold line breaks, and net/http already keeps them out of its own headers.
    supersedes: [gosec/G707]
    taint:
      - sources: [{use: request}, {use: argument}]
        sinks:
          - {call: [net/smtp.SendMail], arg: ["4"], when: [&in-header {before: '(?i)(^|\n)(to|from|cc|bcc|subject|reply-to|location|set-cookie|host|content-[a-z]+|x-[a-z-]+|\x00): [^\n]*$'}]}
          - {call: ["*.Write"], arg: ["0"], when: [*in-header, {text: '\r\n'}, {not: {arg: [receiver], type: [strings.Builder, bytes.Buffer]}}]}
          - {return: {entry: true}, arg: [value], when: [{type: [string, "[]byte"]}, *in-header, {text: '\r\n'}]}
          - {call: [fmt.Fprintf], arg: ["2"], when: [{arg: ["1"], text: '(?i)^[^%]*\b(to|from|cc|subject|location|set-cookie): [^\n%]*%[sv]\r\n'}, {not: {arg: ["0"], type: [strings.Builder, bytes.Buffer]}}]}
        sanitizers: [{use: one-line.sanitizers}]
        guards: [{use: one-line.guards}]
        dangerous: "\n"

  - bind: format-injection
    remedy: 'Keep the format constant and pass the input as an operand: fmt.Sprintf("%s", text).'
    overreach: A format from the program's own translations is not input.
    taint:
      - sources: [{use: request}]
        sinks:
          - {call: [fmt.Sprintf, fmt.Errorf, fmt.Printf, log.Printf], arg: ["0"], when: [{arg: ["1"], present: true}]}
          - {call: [fmt.Fprintf], arg: ["1"], when: [{arg: ["2"], present: true}]}
        sanitizers: [{use: encoded}]
        dangerous: "%"

  - bind: csv-injection
    remedy: >-
      Put a single quote before a cell that could be a formula:
      if cell != "" && strings.ContainsAny(cell[:1], "=+-@\t\r") { cell = "'" + cell }.
    overreach: The quote changes negative numbers, and data that a program reads back.
    taint:
      - sources: [{use: request}]
        sinks:
          - call: [encoding/csv.Writer.Write, encoding/csv.Writer.WriteAll]
            arg: ["0"]
            when: [{not: {anywhere: [{call: [strings.Contains*, strings.Index*, strings.HasPrefix, strings.TrimLeft], when: [{arg: ["0", "1"], is: '(?s)=|[-+@]*=[-+@].*'}]}]}}]
        sanitizers: [{use: encoded}]
        dangerous: "="

  - bind: path-traversal
    remedy: >-
      Return an error unless filepath.IsLocal(name), then use filepath.Join(dir, name). Or open the folder with
      os.OpenRoot(dir) and use root.Open(name). Test the name before you join it. filepath.Clean alone is no fix, and a prefix check must end in a separator.
    overreach: filepath.Base drops folders that callers may need, and a tool that opens the path which its own user gives needs no check.
    reference: |
      package files

      import "os"

      func Read(dir, name string) ([]byte, error) {
      	root, err := os.OpenRoot(dir)
      	if err != nil {
      		return nil, err
      	}
      	defer root.Close()
      	return root.ReadFile(name)
      }
    supersedes: [gosec/G304, gosec/G703]
    taint:
      - sources: [{use: second-hand}, {value: [net/http.Request.Host, net/http.Response.Header]}]
        sinks: [{use: path-traversal.sinks, when: [{before: '[/\\]'}]}]
        sanitizers: [{use: under-a-folder.sanitizers}]
        guards: [{use: under-a-folder.guards}]
        dangerous: "/"
      - {sources: [{use: request}], sinks: [{use: path-traversal.sinks}], sanitizers: [{use: under-a-folder.sanitizers}], guards: [{use: under-a-folder.guards}], dangerous: "/"}
      - sources: [{use: request}]
        sinks: [{use: path-traversal.sinks, when: [{before: '^/?$'}, {not: {from: [path/filepath.Join, path.Join]}}]}]
        sanitizers: [{use: path-traversal.sanitizers}]
        guards:
          - {use: path-traversal.guards}
          - {call: [path/filepath.IsAbs, path.IsAbs], arg: ["0"], outcome: "false"}
          - {call: [strings.HasPrefix], arg: ["0"], outcome: "false", when: [{arg: ["1"], is: /}]}
          - {call: [strings.HasPrefix], arg: ["0"], outcome: "true", when: [{arg: ["1"], text: '[^/]/$'}]}
        dangerous: "/"
      - sources: [{parameter: {entry: true, type: [string, "[]string", "map[string]string"]}}, {parameter: {entry: true, name: "^(req|request|input|form|payload)$"}}]
        # A name under a folder, or one that its author saw fit to clean.
        sinks: [{use: path-traversal.sinks, when: [{any: [{before: '[/\\]|^\x00+$'}, {from: [path/filepath.Clean, path.Clean]}]}]}]
        sanitizers: [{use: under-a-folder.sanitizers}, {use: folder-argument}]
        guards: [{use: under-a-folder.guards}]
        dangerous: "/"
      - sources: [{parameter: {entry: true, type: [string], name: "(?i)^(user|untrusted|requested|client)"}}]
        sinks: [{use: path-traversal.sinks}]
        sanitizers: [{use: under-a-folder.sanitizers}, {use: folder-argument}]
        guards: [{use: under-a-folder.guards}]
        dangerous: "/"

  - bind: archive-traversal
    remedy: >-
      Return an error unless filepath.IsLocal(entry.Name) before you join it to the folder, and skip links.
      Or open the folder with os.OpenRoot and write each entry with root.Create(entry.Name).
    overreach: Keeping only an entry's base name flattens the archive's folders.
    supersedes: [gosec/G305]
    taint:
      - sources: [{value: [archive/zip.FileHeader.Name, archive/zip.File.Name, archive/tar.Header.Name, archive/tar.Header.Linkname]}]
        sinks: [{use: path-traversal.sinks}]
        sanitizers: [{use: under-a-folder.sanitizers}]
        guards: [{use: under-a-folder.guards}]
        dangerous: "/"

  - bind: decompression-bomb
    remedy: 'Read through a limit, as in io.ReadAll(io.LimitReader(reader, maxBytes+1)), and return an error if more than maxBytes arrive.'
    overreach: A limit with no error cuts large files short in silence.
    supersedes: [gosec/G110]
    taint:
      - sources: [{use: compressed}]
        sinks:
          - {call: [io.ReadAll, io/ioutil.ReadAll, "*.ReadFrom"], arg: ["0"], when: [&unsized {not: {nearby: [{value: [archive/tar.Header.Size, "archive/zip.*.UncompressedSize64"]}]}}]}
          - {call: [io.Copy, io.CopyBuffer], arg: ["1"], when: [*unsized]}
        sanitizers: [{call: &limits [io.LimitReader, net/http.MaxBytesReader]}]

  - bind: xss
    remedy: >-
      Wrap each input in html.EscapeString, or render with html/template (not text/template) and pass input as a plain string,
      never as template.HTML. For data, use json.NewEncoder(w).Encode or set Content-Type to text/plain.
    overreach: Text that is escaped twice shows its entities, and markup that users may write needs a sanitizer such as bluemonday.
    reference: |
      package pages

      import (
      	"html/template"
      	"net/http"
      )

      var greeting = template.Must(template.New("greeting").Parse("<h1>Hello, {{.}}</h1>"))

      func Greet(w http.ResponseWriter, r *http.Request) {
      	if err := greeting.Execute(w, r.FormValue("name")); err != nil {
      		http.Error(w, "cannot show the page", http.StatusInternalServerError)
      	}
      }
    supersedes: [gosec/G203, gosec/G705]
    taint:
      - {sources: [{use: request}], sinks: [{use: xss.sinks}], sanitizers: [{use: xss.sanitizers}], guards: [{use: well-formed}], dangerous: "<\""}
      - {sources: [{use: argument}], sinks: [{use: xss.by-hand}], sanitizers: [{use: xss.sanitizers}], guards: [{use: well-formed}], dangerous: "<\""}
      - {sources: [{call: [database/sql.Row.Scan, database/sql.Rows.Scan], arg: ["*"]}], sinks: [{use: xss.by-hand}], sanitizers: [{use: xss.sanitizers}], dangerous: "<\""}
      # What is marked as trusted markup is often stored input, whose origin is out of sight.
      - {sources: [{use: exported-argument}], sinks: [{use: xss.trusted}], sanitizers: [{use: xss.sanitizers}], dangerous: "<\""}

  - bind: ssrf
    remedy: >-
      Write the scheme and host as a literal: "https://api.example.com/search?q=" + url.QueryEscape(q). If the caller gives the URL,
      parse it with url.Parse and return an error unless allowedHosts[u.Hostname()], a fixed map.
    overreach: A service that must fetch any public address needs a net.Dialer whose Control refuses private addresses, not a list.
    reference: |
      package fetch

      import (
      	"errors"
      	"net/http"
      	"net/url"
      )

      var allowedHosts = map[string]bool{"images.example.com": true}

      var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

      func Image(r *http.Request) (*http.Response, error) {
      	u, err := url.Parse(r.FormValue("url"))
      	if err != nil || u.Scheme != "https" || !allowedHosts[u.Hostname()] {
      		return nil, errors.New("address not allowed")
      	}
      	return client.Get(u.String())
      }
    supersedes: [gosec/G107, gosec/G704]
    taint:
      - {sources: [{use: request}, {use: second-hand}, {value: [net/http.Request.Host]}], sinks: [{use: ssrf.sinks}], sanitizers: [{call: [net/url.Values.Encode]}], guards: [{use: host.guards}, {use: ssrf.resolved}], dangerous: "/@."}
      - {sources: [{use: argument}], sinks: [{use: ssrf.sinks, when: [{before: '^https?://[^/?#]*$'}]}], guards: [{use: host.guards}, {use: ssrf.resolved}], dangerous: "/@#"}

  - id: url-path-traversal
    cwe: 22
    severity: medium
    message: Input is put into the path of a URL as it is
    attack: A value with ../ or ? sends the request, with this program's credentials, to another endpoint of the same host.
    remedy: 'Wrap the input in url.PathEscape, as in "https://api.example.com/users/" + url.PathEscape(id), and refuse "." and "..".'
    overreach: A proxy that passes on whole paths must keep their slashes, and needs path.Clean("/" + p) instead.
    supersedes: [gosec/G125]
    taint:
      - sources: [{use: request}]
        sinks:
          - {use: fetched-address, when: [{before: '^(https?://[^/?#]+|\x00)/[^?#]*$'}, {not: {from: [net/url.Parse*]}}]}
          - {use: url-join}
        sanitizers: &one-segment [{use: url-escaped}, {use: under-a-folder.sanitizers}]
        guards: [{use: under-a-folder.guards}]
        dangerous: "/?"
      - {sources: [{use: argument}], sinks: [{use: url-join}], sanitizers: *one-segment, guards: [{use: under-a-folder.guards}], dangerous: "/?"}

  - bind: open-redirect
    remedy: >-
      Redirect to "/" unless strings.HasPrefix(next, "/") && !strings.HasPrefix(next, "//") && !strings.Contains(next, "\\").
      For other sites, parse the address and look u.Hostname() up in a fixed map.
    overreach: Sign-in flows must return to other hosts, which then belong in the list.
    supersedes: [gosec/G710]
    taint:
      - sources: [{use: request}]
        sinks: &leads-away [{use: open-redirect.sinks, when: [{before: '^(/?|[a-zA-Z\x00]*:/{0,2}[^/?#]*|//[^/?#]*|\x00+)$'}, {not: {from: [net/http.Request.Host]}}]}]
        sanitizers: [{use: encoded}, {use: url-escaped}]
        guards: &local-target
          - {use: host.guards}
          # A browser reads /\host as //host.
          - {call: [strings.HasPrefix], arg: ["0"], outcome: "false", when: [{arg: ["1"], is: "//"}, &no-backslash {nearby: [{call: [strings.*], when: [{arg: ["1"], is: '(?s).*\\.*|92'}]}]}, {nearby: [{call: [strings.HasPrefix], when: [{arg: ["1"], is: /}]}, {call: [net/url.URL.IsAbs]}]}]}
          - {call: [strings.HasPrefix], arg: ["0"], outcome: "true", when: [{arg: ["1"], text: '^/[a-zA-Z]'}]}
          - {call: [net/url.URL.IsAbs], arg: [receiver], outcome: "false", when: [*no-backslash, {nearby: [{value: [net/url.URL.Host]}, {call: [net/url.URL.Hostname]}]}]}
        dangerous: "\\:"
      - {sources: [{parameter: {entry: true, type: [string], name: "(?i)next|return|target|redirect"}}], sinks: *leads-away, sanitizers: [{use: url-escaped}], guards: *local-target, dangerous: "\\:"}

  - bind: regex-injection
    remedy: Wrap the input in regexp.QuoteMeta, or search with strings.Contains.
    overreach: Go matches in linear time, so a search that is meant to take patterns needs only a limit on their length.
    taint:
      - {sources: [{use: request}], sinks: [{call: &compile [regexp.Compile*, regexp.MustCompile*, regexp.Match, regexp.MatchString], arg: ["0"]}, {assign: [go.mongodb.org/mongo-driver*.Regex.Pattern], arg: [value]}], sanitizers: &quoted-pattern [{use: encoded}, {call: [regexp.QuoteMeta]}], dangerous: "*+("}
      - {sources: [{parameter: {entry: true, type: [string]}}], sinks: [{call: *compile, arg: ["0"], when: [{text: '[^\x00]'}]}], sanitizers: [{call: [regexp.QuoteMeta]}, {parameter: {name: "(?i)pattern|regex|expr|glob|^re$"}}], dangerous: "*+("}

  - bind: weak-hash
    remedy: Use crypto/sha256 in place of MD5 or SHA-1.
    overreach: Some protocols and stored checksums fix the function, and changing it breaks them.
    match:
      - {call: [crypto/md5.New, crypto/md5.Sum, crypto/sha1.New, crypto/sha1.Sum, golang.org/x/crypto/md4.New]}

  - bind: weak-cipher
    remedy: >-
      Use AES-GCM: aes.NewCipher(key), then cipher.NewGCM(block) and Seal with a fresh nonce from crypto/rand.
      Do not call the block's own Encrypt, which is ECB. With RSA use rsa.EncryptOAEP.
    overreach: Data that was already encrypted still needs the old cipher to be read once.
    match:
      - {call: [crypto/des.NewCipher, crypto/des.NewTripleDESCipher, crypto/rc4.NewCipher, golang.org/x/crypto/blowfish.NewCipher, golang.org/x/crypto/cast5.NewCipher, golang.org/x/crypto/tea.NewCipher, golang.org/x/crypto/xtea.NewCipher, crypto/cipher.Block.Encrypt, crypto/rsa.EncryptPKCS1v15]}

  - bind: weak-key-size
    remedy: 'Generate RSA keys of at least 2048 bits, as in rsa.GenerateKey(rand.Reader, 3072), or use ed25519.'
    overreach: Larger keys are slower to make, which tests feel.
    match:
      - {call: [crypto/rsa.GenerateKey], when: [{arg: ["1"], below: 2048}]}
      - {call: [crypto/rsa.GenerateMultiPrimeKey], when: [{arg: ["2"], below: 2048}]}
      - {call: [crypto/dsa.GenerateParameters], when: [{arg: ["2"], is: '0|crypto/dsa\.L1024N160'}]}

  - bind: fixed-iv
    remedy: 'Make a nonce for each message: nonce := make([]byte, gcm.NonceSize()), fill it with rand.Read from crypto/rand, and store it before the ciphertext.'
    overreach: Decryption must use the stored nonce, not a new one.
    match:
      - {call: [crypto/cipher.NewCBCEncrypter, crypto/cipher.NewCFBEncrypter, crypto/cipher.NewCTR, crypto/cipher.NewOFB, crypto/cipher.AEAD.Seal], when: [{arg: ["1"], constant: true}, {not: {arg: ["1"], is: "null"}}]}
      - {call: [crypto/cipher.NewCBCEncrypter, crypto/cipher.NewCFBEncrypter], when: [{arg: ["1"], named: key}, {not: {anywhere: [{call: [crypto/rand.*]}, {value: [crypto/rand.Reader]}]}}]}

  - bind: fixed-salt
    remedy: 'Make a salt for each password: salt := make([]byte, 16), fill it with rand.Read from crypto/rand, and store it beside the hash.'
    overreach: Checking a password must use the stored salt, not a new one.
    match:
      - {call: [golang.org/x/crypto/pbkdf2.Key, golang.org/x/crypto/scrypt.Key, golang.org/x/crypto/argon2.Key, golang.org/x/crypto/argon2.IDKey], when: [{arg: ["1"], constant: true}]}
      - {call: [crypto/pbkdf2.Key], when: [{arg: ["2"], constant: true}]}

  - bind: weak-random
    remedy: >-
      Import crypto/rand in place of math/rand. Use rand.Text() for a token, rand.Read(b) for bytes, or
      rand.Int(rand.Reader, big.NewInt(n)) for a number.
    overreach: Games, sampling and jitter are right to use math/rand, which can be seeded.
    supersedes: [gosec/G404]
    match:
      - {call: [math/rand.Read, math/rand.Rand.Read]}
      - call: &draws [math/rand.Int*, math/rand.Uint*, math/rand.N, math/rand.Float*, math/rand.Perm, math/rand.Rand.Int*, math/rand.Rand.Uint*, math/rand.Rand.Float*]
        when: [{arg: [result, function], any: [{named: unguessable}, {named: random-text}]}]
      # A code of six digits.
      - {call: *draws, when: [{arg: ["0"], is: "900000|999999|1000000"}, {nearby: [{call: [fmt.Sprintf], when: [{arg: ["0"], is: "%0?6d"}]}]}]}
      # A function makes a secret, and nothing better is there to make it from.
      - call: *draws
        when:
          - anywhere: [{return: {function: "(?i)^(new|gen|generate|make|create|random)(password|token|secret|otp|apikey|sessionid)$"}}]
          - not: {anywhere: [{call: [crypto/*, golang.org/x/crypto/*, github.com/google/uuid.*, "*/jwt*"]}, {value: [crypto/rand.Reader]}]}
      # A pick from the letters and digits.
      - {call: *draws, when: [{arg: ["0"], is: "36|62"}]}
      - {call: *draws, when: [{nearby: [{assign: [net/http.Cookie.Value], when: [{arg: [value], from: *draws}, {nearby: [{assign: [net/http.Cookie.Name], when: [{arg: [value], is: '(?i).*(sess|token|auth|csrf|sid).*'}]}]}]}]}]}

  - bind: weak-password-hash
    remedy: >-
      Store bcrypt.GenerateFromPassword([]byte(password), bcrypt.DefaultCost) from golang.org/x/crypto/bcrypt,
      and check with bcrypt.CompareHashAndPassword.
    overreach: A long random token needs only SHA-256, and stored hashes must be replaced as their users sign in.
    reference: |
      package accounts

      import "golang.org/x/crypto/bcrypt"

      func Hash(password string) ([]byte, error) {
      	return bcrypt.GenerateFromPassword([]byte(password), bcrypt.DefaultCost)
      }

      func Matches(hash []byte, password string) bool {
      	return bcrypt.CompareHashAndPassword(hash, []byte(password)) == nil
      }
    match:
      - call: [crypto/md5.Sum, crypto/sha1.Sum, crypto/sha256.Sum*, crypto/sha512.Sum*, crypto/sha3.Sum*, golang.org/x/crypto/sha3.Sum*, golang.org/x/crypto/blake2b.Sum*]
        when:
          - {arg: ["0", function], named: password}
          - &unstretched {not: {nearby: [{call: [golang.org/x/crypto/bcrypt.*, golang.org/x/crypto/argon2.*, golang.org/x/crypto/scrypt.*, "*/pbkdf2.Key", net/http.Request.BasicAuth]}]}}
      - {call: ["*.Write"], when: [{arg: [receiver], from: &fast [crypto/md5.New, crypto/sha1.New, crypto/sha256.New*, crypto/sha512.New*, "*/sha3.New*"]}, {arg: ["0"], named: password}, *unstretched]}
      - {call: [io.WriteString], when: [{arg: ["0"], from: *fast}, {arg: ["1"], named: password}, *unstretched]}
      - {call: [golang.org/x/crypto/pbkdf2.Key], when: [{arg: ["2"], below: 10000}]}
      - {call: [crypto/pbkdf2.Key], when: [{arg: ["3"], below: 10000}]}
      - {call: [golang.org/x/crypto/bcrypt.GenerateFromPassword], when: [{arg: ["1"], is: "[4-7]"}]}

  - bind: timing-comparison
    remedy: Compare with hmac.Equal(a, b), or subtle.ConstantTimeCompare(a, b) == 1.
    overreach: Public checksums need no such care.
    match:
      - {call: [bytes.Equal, bytes.Compare, strings.EqualFold, strings.Compare, reflect.DeepEqual], when: [{arg: ["0", "1"], from: [hash.Hash.Sum]}, {nearby: [{call: [crypto/hmac.New]}]}]}
    regex: '(?i)\b\w*(signature|hmac|apikey)\s*[!=]=\s*(expected|computed|valid)\w*\b[^.(]|\b(expected|computed)\w*\s*[!=]=\s*\w*(signature|hmac|apikey)\b|[!=]=\s*hex\.EncodeToString\(\w*mac\.Sum\(|hex\.EncodeToString\(\w*mac\.Sum\(nil\)\)\s*[!=]='

  - bind: unverified-jwt
    remedy: >-
      Use jwt.Parse(text, keyFunc, jwt.WithValidMethods([]string{"HS256"})) with your key, and return an error unless err is nil.
      Never use ParseUnverified or the "none" method.
    overreach: Reading a header to choose the key is safe when the token is then verified.
    match:
      - {call: ["*/jwt*.Parser.ParseUnverified"], when: [{not: {nearby: [{call: ["*/jwt*.Parse", "*/jwt*.ParseWithClaims"]}]}}]}
      - {value: ["*/jwt*.SigningMethodNone"]}
      - {call: ["*/jwt*.Parse"], when: [{arg: ["1"], is: "null"}]}
      - {call: ["*/jwt*.ParseWithClaims"], when: [{arg: ["2"], is: "null"}]}
    regex: 'return jwt\.UnsafeAllowNoneSignatureType'

  - bind: unverified-tls
    remedy: >-
      Remove InsecureSkipVerify; to trust a private authority, add it to RootCAs.
      For SSH use ssh.FixedHostKey(key) or knownhosts.New(file).
    overreach: A server with a self-signed certificate is refused until that certificate is in RootCAs.
    match:
      - {assign: [crypto/tls.Config.InsecureSkipVerify], when: [{arg: [value], is: "true"}, {not: {nearby: [{assign: [crypto/tls.Config.VerifyConnection, crypto/tls.Config.VerifyPeerCertificate]}]}}]}
      - {call: [golang.org/x/crypto/ssh.InsecureIgnoreHostKey]}

  - bind: cleartext-transport
    remedy: >-
      For gRPC use grpc.WithTransportCredentials(credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12})).
      Send credentials only to https:// or ldaps:// addresses.
    overreach: Loopback, a Unix socket and a mesh that encrypts for the program need no TLS of their own.
    match:
      - call: [google.golang.org/grpc.WithInsecure, google.golang.org/grpc/credentials/insecure.NewCredentials]
        when: [{not: {nearby: [{call: [google.golang.org/grpc.Dial*, google.golang.org/grpc.NewClient], when: [{arg: ["0", "1"], text: '^(localhost:|127\.0\.0\.1:|\[::1\]:|unix:|bufnet|passthrough:///bufnet)'}]}]}}]
      - call: [net/http.NewRequest, net/http.NewRequestWithContext]
        when:
          - {arg: ["1", "2"], text: '^http://[^\x00]', not: {text: '^http://(localhost|127\.|\[::1\])'}}
          - nearby: [{call: [net/http.Request.SetBasicAuth]}, {call: [net/http.Header.Set, net/http.Header.Add], when: [{arg: ["0"], is: '(?i)authorization|x-api-key'}]}]
      - call: [github.com/go-ldap/ldap.DialURL]
        when: [{arg: ["0"], text: '^ldap://', not: {text: '^ldap://(localhost|127\.)'}}, {nearby: [{call: [github.com/go-ldap/ldap.Conn.Bind]}]}, {not: {anywhere: [{call: [github.com/go-ldap/ldap.Conn.StartTLS]}]}}]

  - bind: insecure-cookie
    remedy: 'Set Secure: true on the cookie, with HttpOnly: true and SameSite: http.SameSiteLaxMode. In gin, the last two arguments of SetCookie must be true.'
    overreach: Browsers do not send a Secure cookie over plain HTTP, except to localhost.
    supersedes: [gosec/G124]
    match: [{use: insecure-cookie.settings}]

  - bind: script-readable-cookie
    remedy: 'Set HttpOnly: true on the cookie. In gin, the last argument of SetCookie must be true.'
    overreach: A page cannot read such a cookie, which a CSRF token or a display setting may need.
    match: [{use: script-readable-cookie.settings}]

  - bind: permissive-cors
    remedy: >-
      List the origins that may call, and send the request's Origin back only if allowedOrigins[origin], a fixed map. Never use "*".
      For a WebSocket, remove CheckOrigin, whose default admits only the same host.
    overreach: A public API that takes no cookies and serves nothing private may admit every origin.
    match: [{use: permissive-cors.settings}]
    taint:
      - sources: [{use: request}]
        sinks: [{use: origin.sinks}]
        guards: [{use: host.guards}, {call: [strings.HasSuffix], arg: ["0"], outcome: "true", when: [{arg: ["1"], text: '^\.'}]}, {call: [strings.EqualFold], arg: ["0", "1"], outcome: "true"}, {call: [regexp.Regexp.MatchString], arg: ["0"], outcome: "true"}]
    regex: '\b(CheckOrigin|AllowOrigins?Func)\s*[:=]\s*func\([^)]*\)\s*(bool|\(bool, error\))\s*\{\s*(//.*\s*)*return true\b'

  - bind: debug-enabled
    remedy: Remove the profiling handlers and debug settings from the server that users reach.
    overreach: Profiling on a separate loopback port, or behind a sign-in, is how production is diagnosed.
    match: [{use: debug-enabled.settings}]

  - bind: stack-trace-exposure
    remedy: 'Log the error, and send fixed text: http.Error(w, "internal error", http.StatusInternalServerError).'
    overreach: A caller needs to be told what was wrong with its own request.
    taint:
      - {sources: [{call: [runtime/debug.Stack]}, {call: [runtime.Stack], arg: ["0"]}], sinks: [{use: response.text}]}
      - {sources: [{call: [error.Error]}], sinks: [{use: response.failure}]}

  - bind: secret-logged
    remedy: Leave the password, key or token out of the log. Log the user's name or the key's id instead.
    overreach: The name of a secret, or of its file, is no secret.
    match:
      # One operand at a time, so that a harmless one does not excuse its neighbour.
      - {call: &any-log [log.Print*, log.Fatal*, log.Panic*, log.Logger.Print*, log.Logger.Fatal*, log/slog.String, log/slog.*Debug, log/slog.*Info, log/slog.*Warn, log/slog.*Error], arg: ["1"], when: [&secret {type: [string, "[]byte"], constant: false, named: private, not: {named: about-a-secret}}]}
      - {call: *any-log, arg: ["0"], when: [*secret]}
      - {call: *any-log, arg: ["2"], when: [*secret]}
      - {call: *any-log, arg: ["3"], when: [*secret]}
      - {call: *any-log, arg: ["4"], when: [*secret]}

  - bind: permissive-file-mode
    remedy: Use mode 0o600 for a file and 0o700 or 0o750 for a folder.
    overreach: Another account that must read the file needs a shared group.
    match:
      - {call: [os.WriteFile, os.OpenFile, io/ioutil.WriteFile, os.Root.WriteFile, os.Root.OpenFile], when: [{arg: ["2"], bits: 2}]}
      - {call: [os.Chmod, os.Mkdir, os.MkdirAll, os.Root.Chmod, os.Root.Mkdir, os.Root.MkdirAll], when: [{arg: ["1"], bits: 2}]}
      - {call: [os.File.Chmod], when: [{arg: ["0"], bits: 2}]}

  - bind: insecure-temp-file
    remedy: Use os.CreateTemp("", "name-*") or os.MkdirTemp, and the name that it gives.
    overreach: A lock or socket that other programs look for needs a known name, in a folder that only its owner can write.
    match:
      - call: [os.Create, os.WriteFile, io/ioutil.WriteFile]
        when: [&guessable {arg: ["0"], any: [{text: '^/(var/)?tmp/[^/]+$'}, {from: [os.TempDir], text: '^\x00/[^/]+$'}], not: {from: [os.MkdirTemp, os.CreateTemp, crypto/rand.*, encoding/hex.EncodeToString, github.com/google/uuid.*]}}]
      - {call: [os.OpenFile], when: [*guessable, {arg: ["1"], bits: 64, not: {bits: 128}}]}

  - bind: unbounded-body
    remedy: 'Before reading, limit the body: r.Body = http.MaxBytesReader(w, r.Body, 1<<20).'
    overreach: Too low a limit refuses real uploads, and a proxy in front may already set one.
    match:
      - {call: [io.ReadAll, io/ioutil.ReadAll, encoding/json.NewDecoder, encoding/xml.NewDecoder, bytes.Buffer.ReadFrom], arg: ["0"], when: [&whole-body {from: [net/http.Request.Body], type: [io.ReadCloser], not: {from: [net/http.MaxBytesReader, io.LimitReader, net/http.Response.Body]}}, &no-limit {not: {any: [{nearby: [{call: [net/http.MaxBytesReader]}]}, {anywhere: [{use: body-limit}]}]}}]}
      - {call: [io.Copy], arg: ["1"], when: [*whole-body, *no-limit, {not: {arg: ["0"], any: [{is: io.Discard}, {type: *response}]}}]}
      - {use: unbounded-body.readers}

  - bind: hardcoded-credential
    remedy: Read the secret with os.Getenv and return an error if it is empty. Leave no default in the source.
    overreach: Names of headers, variables and files are not secrets.
    match:
      - {call: ["*/jwt*.Token.SignedString", crypto/aes.NewCipher, golang.org/x/crypto/chacha20poly1305.New*, golang.org/x/crypto/ssh.Password, github.com/gorilla/sessions.NewCookieStore], arg: ["0"], when: [&written {constant: true, is: "(?s).+", not: {is: "null"}}]}
      - {call: [crypto/hmac.New, net/http.Request.SetBasicAuth, net/url.UserPassword, github.com/go-ldap/ldap.Conn.Bind], arg: ["1"], when: [*written]}
      - {call: [net/smtp.PlainAuth], arg: ["2"], when: [*written]}
      - {return: {}, arg: [value], when: [*written, {type: ["[]byte"]}, {anywhere: [{call: ["*/jwt*.Parse", "*/jwt*.ParseWithClaims"]}]}, {named: secret}]}
      - {call: [database/sql.Open, github.com/jmoiron/sqlx.Open, github.com/jmoiron/sqlx.Connect, github.com/jackc/pgx.Connect, github.com/jackc/pgx*/pgxpool.New], when: [{arg: ["1"], text: '^(\w+://)?\w+:[^@/\x00]+@|\bpassword=[^\s&\x00]'}]}
    regex: '\b\w*([pP]assword|[pP]asswd|[aA][pP][iI]Key)\s*[!=]=\s*"[^"\s]{4,}"|\b\w*([pP]assword|[pP]asswd|[sS]ecret|[sS]ecretKey|[aA][pP][iI]Key)\s*(:=|=|:)\s*(\[\]byte\()?"[\w!@#&*-]*[a-z][\w!@#&*-]*\d\d[\w!@#&*-]*"'
