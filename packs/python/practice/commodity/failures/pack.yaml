summary: Python that passes its tests, and then loses data, hides an error or hangs.
limits: >-
  status-unchecked accepts any look at a status in the same function. The rules on defaults, loops, finally and async functions
  see statements at most one block deep, and do not follow calls or a name that is bound again.

rules:
  - id: status-unchecked
    cwe: 252
    severity: low
    message: The response is decoded, but its status is never checked
    failure: A 404 or 500 raises nothing, so the error's body is used as if it were the data.
    remedy: Call response.raise_for_status(), or test response.status_code, before you decode it.
    overreach: Some services report failure in the body, whatever the status.
    match:
      - call: ["requests.*().json", "httpx.*().json"]
        when:
          - nearby: [{call: ["requests.*get", "requests.*post", "requests.*put", "requests.*patch", "requests.*delete", "requests.*request",
                "httpx.*get", "httpx.*post", "httpx.*put", "httpx.*patch", "httpx.*delete", "httpx.*request"]}]
          - not: {nearby: [{call: ["*.raise_for_status"]}, {value: ["*.status_code", "*.ok", "*.is_success", "*.is_error"]}]}

  - id: no-timeout
    cwe: 1088
    severity: low
    message: This connection waits without limit
    failure: A server that accepts the connection and never answers holds the worker for ever.
    remedy: Pass timeout, in seconds.
    overreach: A limit that is too short fails slow but healthy servers. Another file may call socket.setdefaulttimeout.
    match:
      - call: [urllib.request.urlopen, http.client.HTTPConnection]
        when: [{arg: ["2", timeout], present: false}, &no-default {not: {anywhere: [{call: [socket.setdefaulttimeout]}]}}]
      - call: [socket.create_connection]
        when: [{arg: ["1", timeout], present: false}, *no-default]
      - call: [smtplib.SMTP, smtplib.SMTP_SSL, imaplib.IMAP4_SSL, http.client.HTTPSConnection]
        when: [{arg: ["3", timeout], present: false}, *no-default]

  - id: mutated-default
    cwe: 665
    severity: low
    message: The function changes its default argument
    failure: The default is made once, so what one call adds is still there for the next.
    remedy: Default to None, and make a new list, dictionary or set in the function.
    overreach: A cache may be kept there on purpose.
    query: |
      (function_definition
        parameters: (parameters (_ name: (identifier) @name value: [(list) (dictionary) (set)]) @finding)
        body: (block [
          (expression_statement [
            (call function: (attribute object: (identifier) @changed attribute: (identifier) @method))
            (assignment left: (subscript value: (identifier) @changed))])
          (_ (block (expression_statement [
            (call function: (attribute object: (identifier) @changed attribute: (identifier) @method))
            (assignment left: (subscript value: (identifier) @changed))])))])
        (#eq? @name @changed)
        (#match? @method "^(append|extend|insert|add|update|setdefault)$"))

  - id: changed-while-iterating
    cwe: 664
    severity: low
    message: The loop removes items from what it is iterating over
    failure: A list skips the item after each one removed, and a dictionary or set raises RuntimeError.
    remedy: Iterate over a copy, such as list(items), or build a new collection.
    overreach: A loop that leaves straight after the removal is right.
    query: |
      (for_statement
        right: [(identifier) @items (attribute) @items (call function: (attribute object: (_) @items attribute: (identifier) @view))]
        body: (block [
          (delete_statement (subscript value: (_) @changed)) @finding
          (expression_statement (call function: (attribute object: (_) @changed attribute: (identifier) @method))) @finding
          (if_statement (block [
            (delete_statement (subscript value: (_) @changed))
            (expression_statement (call function: (attribute object: (_) @changed attribute: (identifier) @method)))] @finding))]) @body
        (#eq? @items @changed)
        (#match? @view "^(items|keys|values)$")
        (#match? @method "^(remove|pop|discard)$")
        (#not-match? @body "\\b(break|return)\\b"))

  - id: exit-status-ignored
    cwe: 252
    severity: low
    message: The command's exit status is thrown away
    failure: The program goes on as if a command that failed had worked.
    remedy: Use subprocess.run with check=True, or test returncode. Write check=False where failure does not matter.
    overreach: Some commands, such as grep and diff, exit with 1 when nothing is wrong.
    query: |
      (expression_statement (call function: (_) @function arguments: (_) @arguments) @finding
        (#match? @function "(run|call)$")
        (#not-match? @arguments "\\bcheck\\s*=|\\*\\*")
        (#resolves? @function "subprocess.run" "subprocess.call"))

  - id: blocking-in-async
    cwe: 1322
    severity: low
    message: A blocking call stops the event loop
    failure: Every other task and request waits until the call returns.
    remedy: Await asyncio.sleep or an asynchronous client, or move the call into asyncio.to_thread.
    overreach: A script that runs one task at a time loses nothing.
    query: |
      (function_definition "async"
        body: (block [
          (_ [(call function: (_) @finding) (assignment right: (call function: (_) @finding))])
          (_ (block (_ [(call function: (_) @finding) (assignment right: (call function: (_) @finding))]))) @outer])
        (#not-match? @outer "^def ")
        (#resolves? @finding "time.sleep" "requests.get" "requests.post" "requests.put" "requests.patch" "requests.delete"
          "requests.request" "httpx.get" "httpx.post" "urllib.request.urlopen" "subprocess.run" "subprocess.check_output"))

  - id: return-in-finally
    cwe: 584
    severity: low
    message: A return in finally discards any exception
    failure: The caller gets a normal result from work that failed, and even KeyboardInterrupt is lost.
    remedy: Move the return after the try statement.
    overreach: Code that means to ignore an error still needs an except clause for it.
    query: |
      (finally_clause (block [(return_statement) @finding (if_statement (block (return_statement) @finding))]))
