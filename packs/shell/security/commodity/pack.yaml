summary: Downloads that are run, eval of input, credentials, TLS checks, modes and temporary files in shell scripts.
limits: Reads a script from top to bottom, as bash, and knows nothing of branches, checks on input, a function's arguments
  or sourced files, and does not read SQL in a here-document.
  Any checksum or signature command in the file vouches for all its saved downloads.

facts:
  credential:
    - assign: ["*"]
      when:
        - arg: [key]
          text: '(?i)(password|passwd|passphrase|[_.-]pwd|[_.-]pass|secret|token|secret_key_base|:_auth|^_auth|(api|app|secret|private|access|master|encryption|signing|account)[_.-]?key)$'
        - {arg: [value.written], constant: true, not: {text: &placeholder '(?i)^\s*$|^(true|false|yes|no|on|off|none|null|[01]|x{3,}|\*+|\.+|-+)$|^(~?/|\.\.?/|\$[{(]|\$[a-z_]+$|<.*>$|%\w*%?$|__\w+__$|@\w+@$)|\{\{|^(your|insert|replace|enter)[-_ ]|[-_ ]here$|placeholder'}}
    - assign: ["*"]
      when: [{arg: [value.written], text: &url-password '://[^/\s:@]*:[^/\s@\x00$<{%*][^/\s@\x00]*@', not: {text: '://user(name)?:pass(word)?@'}}]
    - call: ["*"]
      when: [{arg: ["*.written"], text: *url-password}]
    - call: ["*"]
      when: [{arg: [line.written], text: '(^| )--(password|http-password|requirepass|token|api-key|client-secret)[= ][^-\s\x00$<\[{(][^\s\x00]*( |$)'}, {not: {arg: [program], is: 'echo|printf'}}]
    - call: [mysql, mysqldump, mysqladmin, mariadb, mariadb-dump]
      when: [{arg: ["*.written"], is: '-p.+'}]
    - call: [sshpass]
      when: [{arg: [line.written], text: '^-p ?[^\s\x00]+ '}]
    - call: [curl]
      when: [{arg: [line.written], text: '(^| )(-u|--user) ?[^\s:]+:[^\s\x00]+( |$)|(?i:authorization: (bearer|basic|token)) [\w.+/=-]{8,}( |$)'}]
    - call: [chpasswd]
      when: [{arg: [stdin.written], text: '^[^\s:]+:[^\s\x00]+\s*$'}]

rules:
  - id: download-and-run
    cwe: 494
    severity: high
    message: A download is run without being checked
    attack: Whoever controls the server, or the path to it, runs their own code here.
    remedy: Save the download, compare it with a pinned checksum (sha256sum -c) or a signature, and only then run it.
    overreach: An installer that changes often needs its checksum renewed each time. Prefer a versioned URL or a package.
    match:
      - call: &interpreters [sh, bash, dash, ash, ksh, zsh, python, python2, python3, python3.*, perl, ruby, node, php]
        when:
          - {arg: [stdin], from: &downloaders [curl, wget]}
          - {arg: [line], text: '^(-[a-bd-ln-zA-Z]+ ?)*$|^(-[a-bd-ln-zA-Z]+ )*(-\w*s|--?|/dev/stdin)( |$)'}
      - call: [eval]
        when: [{arg: ["*"], from: *downloaders, text: '^\x00$'}]
      - call: *interpreters
        when: [{arg: [line], text: '^(-\w+ )*\x00( |$)'}, {arg: [script], from: *downloaders}]
      - call: [source, .]
        when: [{arg: ["0"], from: *downloaders}]
      - call: *interpreters
        when: &unchecked
          - {arg: [file], from: *downloaders}
          - not: {anywhere: [{call: [sha256sum, sha384sum, sha512sum, shasum, gpg, gpgv, cosign, minisign]}]}
      - call: [source, .]
        when: *unchecked
      - call: ["*"]
        when:
          - {arg: [program], from: *downloaders, text: '\.sh$'}
          - not: {anywhere: [{call: [sha256sum, sha384sum, sha512sum, shasum, gpg, gpgv, cosign, minisign]}]}
  - bind: code-injection
    message: Input is run as shell code
    remedy: Run the command directly, with its arguments quoted ("$@"), or choose among fixed commands with case.
    overreach: A wrapper whose purpose is to run its caller's command gives that caller nothing new.
    match:
      - call: [eval]
        when:
          - {arg: ["*"], from: &input [$1, $2, $3, $4, $5, $6, $7, $8, $9, $@, $OPTARG, $REPLY, read, $QUERY_STRING, $PATH_INFO, $HTTP_*, $SSH_ORIGINAL_COMMAND]}
          - not: {arg: ["*"], from: [getopt, printf, ssh-agent]}
      - call: [sh, bash, dash, ash, ksh, zsh]
        when: [{arg: ["0"], is: '-\w*c'}, {arg: ["1"], from: *input}]
  - bind: hardcoded-credential
    remedy: Take the value from the environment or from a file that is not committed, and revoke it if it was ever real.
    overreach: A throwaway password for a local test database protects nothing.
    match: [{use: credential}]
  - bind: unverified-tls
    remedy: Remove the option. For a private authority, pass its certificate (curl --cacert), or add the host to known_hosts.
    overreach: A probe of a local service with a throwaway certificate has no peer to verify.
    match:
      - call: [curl]
        when:
          - {arg: ["*"], is: '--insecure|-[fsSLvIiOJ#]*k[a-zA-Z]*'}
          - &remote {not: {arg: ["*"], text: '^https://(localhost|127\.0\.0\.1)([:/]|$)'}}
      - {call: [wget], when: [{arg: ["*"], is: --no-check-certificate}, *remote]}
      - {call: [git], when: [{arg: [line], text: '(?i)http\.sslverify[= ](false|0)'}]}
      - {call: [npm, yarn, pnpm], when: [{arg: [line], text: 'strict-ssl[= ]false'}]}
      - {call: [ssh, scp, sftp, rsync], when: [{arg: [line], text: '(?i)StrictHostKeyChecking[= ](no|off)\b'}]}
      - {call: [kubectl, helm], when: [{arg: ["*"], is: '--insecure-skip-tls-verify(=true)?'}]}
      - {assign: [GIT_SSL_NO_VERIFY], when: [{arg: [value], is: .+}]}
      - {assign: [NODE_TLS_REJECT_UNAUTHORIZED, PYTHONHTTPSVERIFY], when: [{arg: [value], is: "0"}]}
  - bind: permissive-file-mode
    message: A file is made writable by every user
    remedy: Give the file to the account that needs it with chown, and use a mode such as 750 or 640.
    overreach: A shared folder needs to be writable by all. Give it the sticky bit, as in 1777.
    match:
      - {call: [chmod], when: [{arg: [line], text: '^(-\S+ )*([0246]?[0-7]{2}[2367]|(\S+,)?[ug]*[oa][ugoa]*[+=][rxX]*w[rxX]*(,\S+)?) '}]}
      - {call: [mkdir, install], when: [{arg: [line], text: '(^| )(-[a-zA-Z]*m ?|--mode[= ])0?[0-7]{2}[2367] '}]}
      - {call: [umask], when: [{arg: ["0"], is: '[0-7]{0,3}[0145]'}]}
  - bind: insecure-temp-file
    remedy: Make the file with mktemp, or a folder with mktemp -d, and remove it in a trap.
    overreach: A container with one user has nobody to race against.
    match:
      - {call: [">", tee, touch], when: [{arg: ["*"], text: '^/(var/tmp|tmp|dev/shm)/[^/]+$', not: {from: [mktemp]}}]}
      - {call: [curl, wget], when: [{arg: [line], text: '(^| )(-\w*[oO]|--output) /(var/)?tmp/[^/\s]+( |$)'}, {not: {arg: ["*"], from: [mktemp]}}]}
      - {call: [mktemp], when: [{arg: ["*"], is: '-[dqt]*u[dqt]*|--dry-run'}]}
