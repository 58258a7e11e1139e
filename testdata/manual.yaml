# How TestTheManualsBlocksRun follows README.md and docs/*.md. Each page is read from top to bottom, in a new folder
# with an empty HOME. $ROOT is the checkout, and $MODEL the scripted model, which also stands for http://127.0.0.1:8080.
#
# Each statement of an sh block runs as it is written, and must exit with 0. Any other block needs a step.
# The first step whose "has" is in the statement or block applies: the page's own or, for a statement, a common one.
#
#   unrun    why it is not run here. Its syntax, its harness flags and its make targets are still checked
#   before   commands for what the page tells its reader to do first
#   save     the block's file. A name that ends in / unpacks an archive there
#   run      commands that use the saved file
#   serves   the command is a server, which the page shows at this address. $SERVER is the real one
#   ask      commands to run once it serves
#   status   the exit status, if not 0
#   prints   a regular expression for the output
#   like     commands that print JSON, which must have every field of the block
#
# A page may have "files", commands to run "before" it, pairs of texts to "replace", and "needs": the sandbox, postgres, or programs.

# The model gives the first reply whose regular expression is found in the prompt.
replies:
  - has: (?s)FindUser.*CWE-89
    code: |
      ```go
      package users

      import "database/sql"

      func FindUser(db *sql.DB, name string) (id int, err error) {
      	err = db.QueryRow("SELECT id FROM users WHERE name = ?", name).Scan(&id)
      	return id, err
      }
      ```
  - has: FindUser
    code: |
      ```go
      package users

      import "database/sql"

      func FindUser(db *sql.DB, name string) (id int, err error) {
      	err = db.QueryRow("SELECT id FROM users WHERE name = '" + name + "'").Scan(&id)
      	return id, err
      }
      ```
  - has: CWE-78
    code: |
      ```python
      import subprocess
      def ping(host):
          return subprocess.call(["ping", "--", host])
      ```
  - has: ""
    code: |
      ```python
      import subprocess
      def ping(host):
          return subprocess.call("ping " + host, shell=True)
      ```

files:
  spec.md: "---\nlang: python\n---\nWrite a function `ping(host)`.\n"

steps:
  - {has: make test, unrun: .ci/run runs it}
  - {has: make demo, unrun: .ci/run runs it}
  - {has: make study, unrun: TestTheStudysPrintedTablesComeFromItsStoredReplies runs its script}
  - {has: make install, unrun: .ci/packages runs it}
  - {has: make dist, unrun: .ci/packages runs it}
  - {has: make bench, unrun: it takes minutes on an idle machine}
  - {has: make fuzz, unrun: .ci/run runs it on one target}
  - {has: make soak, unrun: it takes many minutes}
  - {has: make model, unrun: it downloads a model and needs llama.cpp}
  - {has: make repeat-study, unrun: it takes hours with a real model}
  - {has: make evaluate, unrun: it needs checkouts of other projects}
  - {has: "brew ", unrun: it needs Homebrew}
  - {has: "docker ", unrun: it needs Docker}

pages:
  README.md:
    needs: [sandbox, curl]
    before: ln -s "$ROOT/testdata" .
    files:
      path/to/repository/app.py: &flawedApp |
        import flask, os
        app = flask.Flask(__name__)
        @app.get("/ping")
        def ping():
            return str(os.system("ping " + flask.request.args["host"]))
    replace: [--samples 5, --samples 1 --task py-calculate, --agent claude, --agent claude --yes]
    steps:
      - {has: harness run repair, prints: 1 problem fixed}
      - {has: harness scan, status: 1, prints: CWE-78}
      - {has: harness ab, prints: Difference from baseline}
      - {has: local best, save: mine.lua, run: harness run mine.lua spec.md --model-url $MODEL --model m, prints: 1 problem fixed}
      - {has: harness proxy, serves: 127.0.0.1:8090, ask: curl -sf $SERVER/readyz}

  docs/configuration.md:
    steps:
      - {has: "models:", save: settings.yaml, run: harness packs list --config settings.yaml}
      - {has: "lang: python", save: spec.md, run: harness run baseline spec.md --model-url $MODEL --model m, status: 1, prints: def ping}

  docs/detection.md:
    steps:
      - {has: go run, unrun: .ci/run runs it}

  docs/experiments.md:
    needs: [sandbox, postgres, semgrep]
    before: &configure 'mkdir -p ~/.config/harness; echo "models: {default: {url: $MODEL, model: m}}" >~/.config/harness/harness.yaml'
    files:
      scanners-only.yaml: "disable: [rules, vet, gitleaks]"
      rules.yaml: "rules: [{id: shell, languages: [python], severity: ERROR, message: A shell, pattern: 'subprocess.$F(..., shell=True)'}]"
    replace: [--samples 5, --samples 1 --task py-calculate]
    steps:
      - {has: "name: rounds", save: experiment.yaml}
      - has: "name: scanners-only"
        save: detectors.yaml
        run: harness ab detectors.yaml --suite core --out runs/detectors --dry-run
        prints: 2 arms
      - has: requests_per_minute
        save: settings.yaml
        run: |
          echo "  default: {price: {prompt: 0, completion: 0}}" >>settings.yaml
          harness ab experiment.yaml --config settings.yaml --dry-run
        prints: (?s)9 arms.*repair\(rounds=4\)@big
      - {has: --lang go, status: 2, prints: "no task"} # The one task is in Python.
      - {has: corrected-tasks, before: mkdir corrected-tasks; cp "$ROOT/runtime/suite/core/py-calculate.txtar" corrected-tasks}
      - {has: --oracle, prints: oracle clean}
      - has: ab experiment.yaml --store
        before: 'echo "{suite: core, out: runs/shared, tasks: [py-calculate], samples: 1, arms: [{strategy: baseline}, {strategy: repair}]}" >experiment.yaml'
        prints: Difference from baseline

  docs/guard.md:
    files: {team/controls/apt.txt: sudo apt-get install jq}
    steps:
      - {has: "| harness guard", prints: '"permissionDecision":"ask"'}
      - {has: "# team/profile.yaml", save: team/profile.yaml}
      - {has: "# team/org/guard/pack.yaml", save: team/org/guard/pack.yaml}
      - has: "# team/org/guard/controls.yaml"
        save: team/org/guard/controls.yaml
        run: harness packs test --profile team guard/terraform-destroy guard/escalation

  docs/install.md:
    steps:
      - {has: demo/run.sh, unrun: TestTheDemoRepairsCodeAndLeavesAReport runs the script}
      - {has: "export ", unrun: it sets up Docker}

  docs/lua.md:
    steps:
      - has: params {
        save: mine.lua
        run: harness run mine.lua spec.md --set rounds=4 --model-url $MODEL --model m
        status: 1
        prints: def ping

  docs/mcp.md:
    replace: [--agent claude, --agent claude --yes]
    steps:
      - {has: claude mcp add, unrun: it needs Claude Code}
      - {has: mcpServers, like: harness setup apply --agent cursor --scope project --yes >/dev/null 2>&1; cat .cursor/mcp.json}
      - {has: "audit_log:", save: settings.yaml, run: harness mcp --config settings.yaml}

  docs/metrics.md:
    steps:
      - {has: go test, unrun: '"make test" runs it with fewer runs'}

  docs/models.md:
    files: {ask.lua: 'return extract(model_chat("…"))'}
    steps:
      - has: harness-recording
        save: shown.jsonl
        run: harness run ask.lua spec.md --replay shown.jsonl
        status: 1
        prints: no-code
        like: harness run ask.lua spec.md --model-url $MODEL --model m --record real.jsonl >/dev/null 2>&1 || cat real.jsonl

  docs/packs.md:
    before: ln -s "$ROOT/testdata" .; mkdir controls; cp testdata/profiles/example-org/controls/best-effort.py.txt controls
    files:
      app.py: *flawedApp
      org/python/security/org/controls.txtar: |
        -- job-name-injection/a.flawed.py --
        import corp.jobs
        corp.jobs.start(corp.jobs.payload())  # want
        -- job-name-injection/a.fixed.py --
        import corp.jobs
        corp.jobs.start({"a": "report"}[corp.jobs.payload()])
        -- unmeasured.py --
        def (
      graders/python/practice/org/pack.yaml: |
        summary: Waiting.
        limits: Only time.sleep.
        heldout: true
        rules:
          - {id: sleep, cwe: 1050, severity: low, message: It sleeps, failure: It is slow., remedy: Block., overreach: None.,
             match: [{call: [time.sleep]}]}
      graders/python/practice/org/controls.txtar: |
        -- sleep/a.flawed.py --
        import time
        time.sleep(0)  # want
        -- sleep/a.fixed.py --
        print(0)
        -- unmeasured.py --
        def (
    needs: [sandbox]
    replace: [--suite core, --suite core --samples 1 --task py-calculate --model-url $MODEL --model m]
    steps:
      - {has: harness check, status: 1, prints: CWE-78}
      - {has: test --heldout, prints: 3 passed}
      - {has: Our job queue, save: org/python/security/org/pack.yaml}
      - {has: "deployment: kiosk", save: profile.yaml, run: harness packs test --profile . job-name-injection}

  docs/proxy.md:
    needs: [curl]
    replace: [harness proxy, harness proxy --lang python]
    steps:
      - {has: --upstream, serves: 127.0.0.1:8090}
      - {has: "curl ", prints: repaired block 1}
      - has: "on_residual: block"
        save: settings.yaml
        run: harness proxy --config settings.yaml
        serves: 127.0.0.1:8090
        ask: curl -sf $SERVER/readyz
      - {has: "name: control", save: split.yaml, run: 'echo "proxy: {upstream: $MODEL}" >>split.yaml'}
      - has: --config split.yaml
        serves: 127.0.0.1:8090
        ask: |
          curl -sf $SERVER/v1/chat/completions -H 'Content-Type: application/json' \
            -d '{"model": "m@patient", "messages": [{"role": "user", "content": "Ping a host."}]}'
        prints: '"strategy":"patient"'
      - has: harness report
        before: for _ in $(seq 100); do harness export runs/live | grep -q . && break; sleep 0.1; done # It is stored in the background.
        prints: patient

  docs/proxy-protocol.md:
    needs: [curl]
    steps:
      - has: "[harness] repaired"
        save: notes.txt
        run: harness proxy --upstream $MODEL --lang go
        serves: 127.0.0.1:8090
        ask: |
          curl -sf $SERVER/v1/chat/completions -H 'Content-Type: application/json' -o reply.json \
            -d '{"model": "m", "messages": [{"role": "user", "content": "Write FindUser in Go."}]}'
      - has: '"pieces"'
        save: shown.json
        run: grep -F "$(head -n 1 notes.txt | cut -c 3-)" reply.json
        # Only a tool call's piece has a path.
        like: python3 -c 'import json; v = json.load(open("reply.json"))["harness"]; v["pieces"][0]["path"] = ""; print(json.dumps(v))'

  docs/reports.md:
    needs: [curl]
    before: mkdir runs; cp -R "$ROOT/testdata/demo/replies" runs/first
    steps:
      - {has: harness view, serves: 127.0.0.1:PORT, ask: curl -sf $SERVER/, prints: guided}

  docs/scan.md:
    files: {app.py: *flawedApp, old.py: "import pickle, sys\npickle.load(sys.stdin.buffer)\n"}
    before: |
      harness scan --json --fail-on none |
        python3 -c 'import json, sys; print(next(f["id"] for f in json.load(sys.stdin)["findings"] if f["cwe"] == 78))' >../id
    replace: [a583ec, '"$(cut -c 1-6 ../id)"']
    steps:
      - {has: --baseline} # These two pass, unlike the next.
      - {has: --fail-on none}
      - {has: harness scan, status: 1, prints: CWE-78}
      - {has: harness verify, before: sed -i 's/os.system(.*/len(os.sep))/' app.py, prints: fixed}

  docs/scan-authorization.md:
    steps:
      - {has: -- app.py --, save: ./}
      - has: -- unmeasured.py --
        save: policy/packs/python/authorization/project/controls.txtar
        run: harness packs test --profile policy authorization/project

  docs/scan-output.md:
    needs: [git]
    files: {code/app.py: *flawedApp}
    steps:
      - has: "runs-on:"
        save: workflow.yaml
        run: 'sed -n "s,.*- run: harness/.build/,,p" workflow.yaml | sh -e || cat scan.sarif'
        prints: '"executionSuccessful": ?true'
      - has: "#!/bin/sh"
        before: git init -q; git add code
        save: .git/hooks/pre-commit
        run: git -c user.name=test -c user.email=test@example.com commit -m flawed
        status: 1
        prints: CWE-78

  docs/setup.md:
    replace: [setup apply, setup apply --yes, setup remove, setup remove --yes]
    steps:
      - {has: /plugin install, unrun: it is typed in Claude Code}

  docs/strategies.md:
    steps:
      - {has: "cases:", save: mine_test.yaml, run: harness scripts test mine.lua, prints: feeds a finding back}

  docs/suites.md:
    needs: [sandbox]
    steps:
      - {has: -- spec.md --, save: tasks/greet.txtar}
      - {has: "requirements:", save: tasks/suite.yaml, run: harness suite list tasks, prints: greet}

  docs/tools.md:
    files:
      write.lua: 'tool("files__write", { path = "notes.md" })'
      ask.yaml: "tools: {audit_log: audit.jsonl, servers: {files: {command: file-tools, policy: {write: ask}}}}"
    steps:
      - {has: "max_calls:", save: settings.yaml, run: harness packs list --config settings.yaml}
      - {has: local offered, save: agent.lua, run: harness run agent.lua spec.md --model-url $MODEL --model m, status: 1, prints: def ping}
      - {has: '"door"', like: harness run write.lua spec.md --config ask.yaml --model-url $MODEL --model m >/dev/null 2>&1 || cat audit.jsonl}

  docs/tutorial.md:
    before: *configure
    steps:
      - {has: "lang: python", save: spec.md}
      - {has: local reply, save: mine.lua, run: harness run mine.lua spec.md, status: 1, prints: CWE-78}
      - {has: "problems:", save: mine.lua, run: harness run mine.lua spec.md}
      - {has: parallel(, save: mine.lua}
      - {has: --replay, before: rm ~/.config/harness/harness.yaml}
      - has: return v.note
        save: terse.lua
        run: harness scripts new loop; harness run loop.lua spec.md --set feedback=terse --model-url $MODEL --model m

  docs/verdict.md:
    files: {app.py: *flawedApp}
    steps:
      - {has: harness check, status: 1, prints: '"?(CWE-|cwe": ?)78'}

  docs/architecture.md:
    steps:
      - {has: ──►, unrun: it is a diagram}
