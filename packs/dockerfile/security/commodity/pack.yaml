summary: Root users, credentials, downloads that are run, TLS checks and modes in Dockerfiles.
limits: Judges the last stage, with the defaults of its ARGs. It pulls no image, so it knows a base's user only by its name,
  and cannot see an entrypoint script drop its privileges.

facts:
  # Images that set a user of their own, or whose entrypoint changes to one.
  unprivileged-image:
    - call: [image]
      when:
        - arg: [base]
          text: 'non-?root|unprivileged|rootless|^(docker\.io/)?(bitnami(legacy)?|jenkins|grafana|prom|jupyter)/|^cgr\.dev/chainguard/(static|glibc-dynamic|python|node|jre|nginx)\b|^quay\.io/(keycloak|jupyter)/|chiseled|^(docker\.io/)?(library/)?(postgres|mysql|mariadb|mongo|redis|rabbitmq|memcached|haproxy|elasticsearch)([:@]|$)'
  credential:
    - assign: ["*"]
      when:
        - arg: [key]
          text: '(?i)(password|passwd|passphrase|[_.-]pwd|(^|[_.-])pass|secret|token|secret_key_base|:_auth|^_auth|(api|app|secret|private|access|master|encryption|signing|account)[_.-]?key)$'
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
  - id: runs-as-root
    cwe: 250
    severity: medium
    message: The final image sets root as its user, or sets none on a base that is not known to have one
    attack: Whoever takes over the process is root in the container, and owns every file and volume in it.
    remedy: Create an account in the last stage, and switch to it with USER after the steps that need root.
    overreach: An entrypoint that must start as root, to own a volume and then drop its privileges, fails under USER.
    reference: |
      FROM debian:13-slim
      RUN useradd --system --uid 10001 app
      USER 10001
    match:
      - {call: [image], when: [{arg: [user], text: '^(root|0+)(:|$)'}]}
      - call: [image]
        when:
          - {arg: [user], present: false}
          - {arg: [base], text: '^[^\x00]'}
          - not: {anywhere: [{use: unprivileged-image}]}
  - bind: hardcoded-credential
    remedy: Pass it when the container runs, or to one step with RUN --mount=type=secret. ENV and ARG stay in the image's history, so revoke it.
    overreach: An image that only ever holds test data may have a fixed password.
    match: [{use: credential}]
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
      - {call: [ADD], when: [{arg: ["*"], text: '^https?://\S+\.sh$'}, {not: {arg: ["*"], text: ^--checksum=}}]}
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
