version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    depguard:
      rules:
        runtime-is-below-cmd:
          files: ["${config-path}/runtime/**"]
          deny:
            - { pkg: harness/cmd, desc: imports point cmd -> runtime -> instruments }
        instruments-are-below-runtime:
          files: ["${config-path}/instruments/**", "${config-path}/packs/**"]
          deny:
            - { pkg: harness/cmd, desc: imports point cmd -> runtime -> instruments }
            - { pkg: harness/runtime, desc: imports point cmd -> runtime -> instruments }
        settings-stay-in-the-command:
          files: [$all, "!${config-path}/cmd/harness/**"]
          deny:
            - { pkg: github.com/spf13/cobra, desc: only cmd/harness reads flags }
            - { pkg: github.com/spf13/viper, desc: only cmd/harness reads settings }
        lua-stays-in-the-host:
          files: [$all, "!${config-path}/runtime/script/**"]
          deny:
            - { pkg: github.com/yuin/gopher-lua, desc: only runtime/script runs Lua }
        verdict-needs-only-the-standard-library:
          list-mode: strict
          files: ["${config-path}/instruments/verdict/**"]
          allow: [$gostd, harness/instruments/verdict]
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
        - name: error-return
        - name: exported
          arguments: [disable-stuttering-check]
        - name: package-comments
  exclusions:
    rules:
      - linters: [errcheck]
        source: '^\s*defer .*\b(Close|Remove|RemoveAll)\('

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
