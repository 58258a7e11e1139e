summary: Root users, credentials, host access, downloads that are run and published ports in Compose files.
limits: Reads one file, with the defaults of its variables, and no .env, env_file, include, extends, override, seccomp profile or
  dockerfile_inline. A service with no "user" is not reported, as its image decides. It cannot see a firewall in front of the host.

facts:
  credential:
    - assign: ["*"]
      when:
        - arg: [key]
          text: '(?i)(password|passwd|passphrase|[_.-]pwd|(^|[_.-])pass|secret|token|secret_key_base|:_auth|^_auth|(api|app|secret|private|access|master|encryption|signing|account)[_.-]?key)$'
        - {arg: [value], constant: true, not: {text: &placeholder '(?i)^\s*$|^(true|false|yes|no|on|off|none|null|[01]|x{3,}|\*+|\.+|-+)$|^(~?/|\.\.?/|\$[{(]|\$[a-z_]+$|<.*>$|%\w*%?$|__\w+__$|@\w+@$)|\{\{|^(your|insert|replace|enter)[-_ ]|[-_ ]here$|placeholder'}}
    - assign: ["*"]
      when: [{arg: [value], text: &url-password '://[^/\s:@]*:[^/\s@\x00$<{%*][^/\s@\x00]*@', not: {text: '://user(name)?:pass(word)?@'}}]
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
  public-port:
    - {call: [port], when: [{arg: [host], is: '|0\.0\.0\.0|::'}]}

rules:
  - id: runs-as-root
    cwe: 250
    severity: medium
    message: A service runs as root
    attack: Whoever takes over the process is root in the container, and owns every file and volume in it.
    remedy: Set "user" to an unprivileged id, and give that id the volumes that it writes.
    overreach: A one-off service that prepares a volume's ownership needs root.
    match:
      - {call: [service.user], when: [{arg: ["0"], text: '^(root|0+)(:|$)'}]}
  - id: privileged-container
    cwe: 250
    severity: high
    message: A service has privileges that reach the host
    attack: Whoever takes over the process mounts the host's disks or enters its processes.
    remedy: Remove the setting, and add only the capabilities and devices that the service needs.
    overreach: Docker in Docker and some monitoring agents cannot work without it.
    match:
      - {call: [service.privileged], when: [{arg: ["0"], is: '(?i)true|yes|on|y'}]}
      - {call: [service.cap_add], when: [{arg: ["0"], is: '(?i)(CAP_)?(ALL|SYS_ADMIN|SYS_MODULE)'}]}
      - {call: [service.pid], when: [{arg: ["0"], is: host}]}
  - id: confinement-disabled
    cwe: 693
    severity: medium
    message: A service runs without one of the protections that keep a container from its host
    attack: Whoever takes over the process reaches system calls, kernel files or host objects that a container is denied, and has more ways out of it.
    remedy: Remove the setting. If the default forbids something that the service needs, write a profile that allows only that (seccomp=profile.json).
    overreach: A service that makes sandboxes of its own, such as a browser or a rootless builder, needs some of these off.
    match:
      # Docker parts an option from its value with "=" or ":". A bare "disable" is SELinux's, and unmask is Podman's systempaths.
      - call: [service.security_opt]
        when: [{arg: ["0"], is: '(seccomp|apparmor|systempaths)[=:]unconfined|(label[=:])?disable|label[=:]type:(spc|unconfined)_t|unmask=(?i:all)'}]
      - {call: [service.ipc, service.userns_mode, service.cgroup], when: [{arg: ["0"], is: host}]}
  - id: docker-socket-mounted
    cwe: 250
    severity: high
    message: A service is given the Docker socket
    attack: Whoever takes over the process starts a privileged container, and is root on the host. A read-only mount does not stop it.
    remedy: Remove the mount, or put a proxy that allows only the needed calls in front of the socket.
    overreach: That proxy, and tools that manage containers, need the socket.
    match:
      - {call: [service.volumes], when: [{arg: ["0"], text: '^[^:]*/(docker|podman|containerd)\.sock(:|$)|^(/var)?/run/?:'}]}
      - {call: [service.use_api_socket], when: [{arg: ["0"], is: "true"}]}
  - id: published-database-port
    cwe: 668
    severity: high
    message: A database's port is published on all of the host's interfaces
    attack: Anyone who can reach the host talks to the database directly. Docker's rules go around firewalls such as ufw.
    remedy: Remove the port, as other services reach it by name, or bind it to the loopback ("127.0.0.1:5432:5432").
    overreach: A database that serves other machines must be published. Bind it to the private address.
    match:
      - use: public-port
        when:
          - {arg: [target], is: '1433|1521|2379|3306|5432|5984|6379|7687|8086|8123|9042|9200|11211|26257|27017'}
          - not: {arg: [deployment], is: private-network}
  - id: deployment-contradicted
    cwe: 668
    severity: high
    message: The profile declares a private network, but this service is open on all of the host's interfaces
    attack: Findings were priced for a service that outsiders cannot reach, and anyone who can reach the host reaches it.
    remedy: Use "expose", or bind the port to a private address ("127.0.0.1:8080:80"). If it must be public, remove the deployment from the profile.
    overreach: A host that has only private interfaces publishes nothing to outsiders.
    match:
      - {use: public-port, when: [{arg: [deployment], is: private-network}]}
      - {call: [service.network_mode], when: [{arg: ["0"], is: host}, {arg: [deployment], is: private-network}]}
  - bind: hardcoded-credential
    remedy: Write ${NAME:?} with no default, or use a secret with a *_FILE variable. Revoke the value if it was ever real.
    overreach: A throwaway database for local tests may have a fixed password.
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
