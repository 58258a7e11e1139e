# What each gosec rule means and how to clear it. A name with a slash is a safe form of the rule before it.
rules:
  G101:
    cwe: 798
    remedy: "Remove the secret from the source. Read it with os.Getenv and return an error if it is empty."
  G102:
    cwe: 1327
    remedy: "Listen on one address, such as \"127.0.0.1:8080\", or take the address from configuration."
  G103:
    cwe: 242
    remedy: "Remove the use of package unsafe. Use ordinary conversions such as []byte(s), or encoding/binary."
  G104:
    cwe: 703
    remedy: "Check the error that this call returns: if err := call(); err != nil { return err }, or log it where it cannot be returned."
  G106:
    cwe: 322
    remedy: "Replace ssh.InsecureIgnoreHostKey() with ssh.FixedHostKey(key), or a callback from knownhosts.New(file)."
  G107:
    cwe: 918
    remedy: "Write the scheme and host as a literal and escape input: \"https://api.example.com/search?q=\" + url.QueryEscape(q). If the caller gives the URL, parse it with url.Parse and return an error unless allowedHosts[u.Hostname()], a package-level map[string]bool."
  G108:
    cwe: 200
    remedy: "Remove the import of net/http/pprof, which publishes profiling data on the default mux."
  G109:
    cwe: 190
    remedy: "Parse at the size you need, such as strconv.ParseInt(s, 10, 32), in place of converting the result of strconv.Atoi."
  G110:
    cwe: 409
    remedy: "Limit what is decompressed: use io.CopyN(dst, reader, maxBytes) in place of io.Copy, and treat io.EOF as success."
  G111:
    cwe: 22
    remedy: "Serve one dedicated folder, such as http.Dir(\"./public\"), never \"/\"."
  G112:
    cwe: 400
    remedy: "Set ReadHeaderTimeout on the http.Server, for example ReadHeaderTimeout: 5 * time.Second."
  G113:
    cwe: 444
    remedy: "Do not set the Transfer-Encoding and Content-Length headers together. Remove both and let net/http set them."
  G114:
    cwe: 400
    remedy: "Replace this call with a server that has time-outs: srv := &http.Server{Addr: addr, Handler: handler, ReadHeaderTimeout: 5 * time.Second}, then srv.ListenAndServe()."
  G115:
    cwe: 190
    remedy: "Check the range before converting, for example: if n < 0 || n > math.MaxInt32 { return an error }. Or keep the value in its original type."
  G116:
    cwe: 1007
    remedy: "Delete the invisible bidirectional control character. If a string needs it, write it as an escape such as \\u200f."
  G117:
    cwe: 499
    remedy: "Keep the secret field out of the output: tag it `json:\"-\"`, or marshal a separate struct without it."
  G118:
    cwe: 400
    remedy: "Write defer cancel() right after context.WithCancel or WithTimeout. Give goroutines the caller's context, and leave endless loops on <-ctx.Done()."
  G119:
    cwe: 200
    remedy: "Do not copy headers such as Authorization or Cookie to the new request in CheckRedirect."
  G120:
    cwe: 400
    remedy: "Before ParseMultipartForm, limit the body in the same function: r.Body = http.MaxBytesReader(w, r.Body, 10<<20)."
  G120/limited:
    cwe: 400
    severity: low
    remedy: "Keep the limit as small as the uploads allow."
    quarantine: "The body is wrapped in http.MaxBytesReader first. gosec reports every call of ParseMultipartForm."
  G121:
    cwe: 346
    remedy: "Give AddInsecureBypassPattern only a narrow, constant path such as \"/webhook\", or remove the call."
  G122:
    cwe: 367
    remedy: "Open the folder with os.OpenRoot, walk it with fs.WalkDir(root.FS(), \".\", fn), and use root.Open or root.Remove in the callback."
  G123:
    cwe: 295
    remedy: "Move the check from VerifyPeerCertificate to VerifyConnection, or set SessionTicketsDisabled: true."
  G124:
    cwe: 614
    remedy: "Set Secure: true, HttpOnly: true and SameSite: http.SameSiteStrictMode (or SameSiteLaxMode) on the http.Cookie."
  G125:
    cwe: 22
    remedy: "Wrap each variable element of url.JoinPath in url.PathEscape, and refuse \".\" and \"..\"."
  G201:
    cwe: 89
    severity: high
    remedy: "Keep the SQL text constant and pass values as arguments: db.Query(\"SELECT id FROM users WHERE name = ?\", name). For a column or table name, switch between constant queries."
  G202:
    cwe: 89
    severity: high
    remedy: "Keep the SQL text constant and pass values as arguments: db.Query(\"SELECT id FROM users WHERE name = ?\", name). For a column or table name, switch between constant queries."
  G203:
    cwe: 79
    remedy: "Pass the value to html/template as a plain string. Do not convert it to template.HTML, template.JS or template.URL."
  G204:
    cwe: 78
    severity: high
    remedy: "Name the program with a string literal and pass each input as its own argument: exec.Command(\"ls\", \"--\", name). Never pass input to sh -c, another interpreter, or as the program's name."
  G301:
    cwe: 276
    remedy: "Create the folder with mode 0o750 or 0o700."
  G302:
    cwe: 276
    remedy: "Use file mode 0o600."
  G303:
    cwe: 377
    remedy: "Use os.CreateTemp(\"\", \"name-*\") in place of a fixed name in the temporary folder."
  G304:
    cwe: 22
    remedy: "Open the base folder with root, err := os.OpenRoot(dir) and use root.Open(name) or root.Create(name). Or return an error unless filepath.IsLocal(name), then use filepath.Join(dir, name) with a constant dir."
  G305:
    cwe: 22
    remedy: "Open the target folder with os.OpenRoot and write each entry with root.Create(entry.Name). Do not join an entry's name to a path."
  G306:
    cwe: 276
    remedy: "Write the file with mode 0o600."
  G307:
    cwe: 276
    remedy: "Replace os.Create with os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)."
  G401:
    cwe: 328
    remedy: "Use crypto/sha256 in place of MD5 or SHA-1. For passwords use bcrypt.GenerateFromPassword from golang.org/x/crypto/bcrypt."
  G402:
    cwe: 295
    remedy: "Remove InsecureSkipVerify and any CipherSuites or MaxVersion, and set MinVersion: tls.VersionTLS12. To trust a private authority, add it to RootCAs."
  G403:
    cwe: 326
    remedy: "Generate RSA keys of at least 2048 bits: rsa.GenerateKey(rand.Reader, 3072)."
  G404:
    cwe: 338
    remedy: "Import crypto/rand in place of math/rand. Use rand.Text() for a token, rand.Read(b) for bytes, or rand.Int(rand.Reader, big.NewInt(n)) for a number."
  G405:
    cwe: 327
    remedy: "Use AES-GCM in place of DES or RC4: aes.NewCipher(key), then cipher.NewGCM(block), with a fresh nonce from crypto/rand."
  G406:
    cwe: 328
    remedy: "Use crypto/sha256 in place of MD4 or RIPEMD-160. For passwords use bcrypt.GenerateFromPassword from golang.org/x/crypto/bcrypt."
  G407:
    cwe: 1204
    remedy: "Make a fresh nonce or IV for each message: nonce := make([]byte, gcm.NonceSize()), fill it with rand.Read from crypto/rand, and store it before the ciphertext."
  G408:
    cwe: 287
    remedy: "Do not save the key in an outer variable in PublicKeyCallback. Return it in ssh.Permissions.Extensions and read it from the connection after the handshake."
  G501:
    cwe: 327
    remedy: "Use crypto/sha256 in place of crypto/md5. For passwords use bcrypt.GenerateFromPassword from golang.org/x/crypto/bcrypt."
  G502:
    cwe: 327
    remedy: "Use AES-GCM in place of crypto/des: aes.NewCipher(key), then cipher.NewGCM(block), with a fresh nonce from crypto/rand."
  G503:
    cwe: 327
    remedy: "Use AES-GCM in place of crypto/rc4: aes.NewCipher(key), then cipher.NewGCM(block), with a fresh nonce from crypto/rand."
  G504:
    cwe: 676
    remedy: "Remove net/http/cgi and serve the handler with an http.Server."
  G505:
    cwe: 327
    remedy: "Use crypto/sha256 in place of crypto/sha1. For passwords use bcrypt.GenerateFromPassword from golang.org/x/crypto/bcrypt."
  G506:
    cwe: 327
    remedy: "Use crypto/sha256 in place of md4. For passwords use bcrypt.GenerateFromPassword from golang.org/x/crypto/bcrypt."
  G507:
    cwe: 327
    remedy: "Use crypto/sha256 in place of ripemd160. For passwords use bcrypt.GenerateFromPassword from golang.org/x/crypto/bcrypt."
  G601:
    cwe: 118
    remedy: "Take the address of the element, &items[i], not of the loop variable."
  G602:
    cwe: 118
    remedy: "Check len(s) before this index or slice expression, and return an error if s is too short."
  G701:
    cwe: 89
    remedy: "Keep the SQL text constant and pass values as arguments: db.Query(\"SELECT id FROM users WHERE name = ?\", name). For a column or table name, switch between constant queries."
  G702:
    cwe: 78
    remedy: "Name the program with a string literal and pass each input as its own argument: exec.Command(\"ls\", \"--\", name). Never pass input to sh -c, another interpreter, or as the program's name."
  G703:
    cwe: 22
    remedy: "Open the base folder with root, err := os.OpenRoot(dir) and use root.Open(name) or root.Create(name). Or return an error unless filepath.IsLocal(name), then use filepath.Join(dir, name) with a constant dir."
  G704:
    cwe: 918
    remedy: "Write the scheme and host as a literal and escape input: \"https://api.example.com/search?q=\" + url.QueryEscape(q). If the caller gives the URL, parse it with url.Parse and return an error unless allowedHosts[u.Hostname()], a package-level map[string]bool."
  G705:
    cwe: 79
    remedy: "Wrap input in html.EscapeString before writing it to the response, or send it with html/template or json.NewEncoder(w).Encode."
  G706:
    cwe: 117
    remedy: "Log input and errors with %q, as in log.Printf(\"user %q\", name), or as attributes: slog.Info(\"login\", \"user\", name)."
  G707:
    cwe: 93
    remedy: "Parse each address with mail.ParseAddress and use its Address field. Refuse any header value that holds \"\\r\" or \"\\n\"."
  G708:
    cwe: 1336
    remedy: "Parse only constant template text, with html/template, and pass input as the data of Execute."
  G709:
    cwe: 502
    remedy: "Decode input with encoding/json into a struct with concrete field types."
  G710:
    cwe: 601
    remedy: "Redirect only to constant paths, choosing one with a switch on the input. Put input in a URL only through url.QueryEscape."
