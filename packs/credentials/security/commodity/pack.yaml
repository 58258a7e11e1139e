summary: Committed .env files, private keys, registry and cloud credentials, and Terraform state.
limits: Tells a credential by its name, and a placeholder by its look. It cannot know whether a value still works, or whether a
  key is encrypted, and does not read history, key stores or other binary files.

facts:
  credential:
    - assign: ["*"]
      when:
        - arg: [key]
          text: '(?i)(password|passwd|passphrase|[_.-]pwd|(^|[_.-])pass|secret|token|secret_key_base|:_auth|^_auth|(api|app|secret|private|access|master|encryption|signing|account)[_.-]?key)$'
        - {arg: [value], constant: true, not: {text: '(?i)^\s*$|^(true|false|yes|no|on|off|none|null|[01]|x{3,}|\*+|\.+|-+)$|^(~?/|\.\.?/|\$[{(]|\$[a-z_]+$|<.*>$|%\w*%?$|__\w+__$|@\w+@$)|\{\{|^(your|insert|replace|enter)[-_ ]|[-_ ]here$|placeholder|change[-_ ]?(me|this|it)|example|dummy|^(test|sample|fake|mock)[-_]|^[a-z_-]+[-_](client[-_]secret|api[-_]key)$|redacted|^(todo|tbd|fixme|secret|password)$|x{6}|^encrypted:|^ENC\[|^(op|vault)://'}}
    - assign: ["*"]
      when: [{arg: [value], text: '://[^/\s:@]*:[^/\s@\x00$<{%*][^/\s@\x00]*@', not: {text: '(?i):(password|pass|secret|change[-_]?me|your[\w-]*)@'}}]
    - {assign: [auth], when: [{arg: [value], is: '[A-Za-z0-9+/]{12,}=*'}]}

rules:
  - bind: hardcoded-credential
    message: A committed file holds a credential
    remedy: Revoke the credential, since history keeps it. Remove the file from the repository, ignore it, and commit an example with no values.
    overreach: Defaults for a local, throwaway service protect nothing.
    match: [{use: credential}]
  - id: committed-private-key
    cwe: 321
    severity: high
    message: A private key is committed
    attack: Everyone with the repository or its history can sign, decrypt or log in as the key's owner.
    remedy: Replace the key and revoke the old one, since history keeps it. Load the new one from a secret store.
    overreach: A key made only for tests guards nothing, though it is as easy to generate when they run.
    match:
      - {call: [key]}
      - {assign: ["*"], when: [{arg: [value], text: '-----BEGIN [A-Z0-9 ]*PRIVATE KEY-----(\s|\\n)+[A-Za-z0-9+/]{40}'}]}
  - id: committed-terraform-state
    cwe: 538
    severity: high
    message: Terraform's state is committed
    attack: State holds every attribute of every resource in the clear, generated passwords and keys included.
    remedy: Move the state to a remote backend, ignore *.tfstate*, and rotate the secrets that it held.
    overreach: A state file that is a test's fixture describes nothing real.
    match:
      - call: [member]
        when: [{arg: ["0"], is: terraform_version}]
