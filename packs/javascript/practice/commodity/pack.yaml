summary: Browser code that works until a request fails, or that does not wait for what it started.
limits: >-
  status-unchecked accepts any read of ok or status in the same function. Only chains that start at fetch are checked for a
  rejection handler. Callbacks are seen only when they are written in place, and array methods are known by name alone.

rules:
  - id: status-unchecked
    cwe: 252
    severity: low
    message: The response is read, but its status is never checked
    failure: fetch does not reject on a 404 or 500, so the error's body is shown or stored as if it were the data.
    remedy: Test response.ok before you read the body, and throw or show an error if it is false.
    overreach: Some services report failure in the body, whatever the status.
    match:
      - call: ["fetch().json", "fetch().text", "fetch().blob", "fetch().arrayBuffer"]
        when: [{nearby: [{call: [fetch]}]}, {not: {nearby: [{value: ["*.ok", "fetch().status"]}]}}]
    query: |
      (call_expression
        function: (member_expression object: (call_expression function: (identifier) @fetch) property: (property_identifier) @then)
        arguments: (arguments . (arrow_function body: (call_expression) @finding))
        (#eq? @fetch "fetch") (#eq? @then "then")
        (#match? @finding "^\\w+\\.(json|text|blob|arrayBuffer)\\(\\)$"))

  - id: unhandled-rejection
    cwe: 755
    severity: low
    message: Nothing handles a failure of this request
    failure: When the network fails, the rest of the chain is skipped, and the page waits with no word to the user.
    remedy: End the chain with catch and show the failure, or return or await it so that the caller can.
    overreach: A page may report all failures from one unhandledrejection listener.
    query: |
      (expression_statement
        (call_expression
          function: (member_expression object: (_) @chain property: (property_identifier) @then)
          arguments: (arguments . (_) .)) @finding
        (#eq? @then "then")
        (#match? @chain "^(window\\.)?fetch\\(")
        (#not-match? @chain "\\.catch\\("))

  - id: async-foreach
    cwe: 662
    severity: low
    message: forEach does not wait for an async callback
    failure: The code after it runs before the work is done, and a surrounding try does not catch its errors.
    remedy: Use for...of with await, or await Promise.all(items.map(...)).
    overreach: Independent work that handles its own errors need not be waited for.
    query: |
      (call_expression
        function: (member_expression property: (property_identifier) @finding)
        arguments: (arguments . (_ "async" body: (_) @body))
        (#eq? @finding "forEach")
        (#match? @body "\\bawait\\b")
        (#not-match? @body "\\bcatch\\b"))

  - id: async-predicate
    cwe: 253
    severity: medium
    message: An async callback is used as a test
    failure: It returns a promise, which always counts as true, so every item passes.
    remedy: Await the answers first, with Promise.all(items.map(...)), and then test those.
    overreach: Streams and some libraries have methods of these names that do wait.
    query: |
      (call_expression
        function: (member_expression property: (property_identifier) @finding)
        arguments: (arguments . (_ "async"))
        (#any-of? @finding "filter" "find" "findIndex" "findLast" "some" "every"))

  - id: async-promise-executor
    cwe: 248
    severity: low
    message: An error in this async executor never rejects the promise
    failure: If something that it awaits fails, the promise never settles, and its caller waits for ever.
    remedy: Make the outer function async, and keep new Promise for the part that takes a callback.
    overreach: An executor that awaits only what cannot fail does settle.
    query: |
      (new_expression constructor: (identifier) @finding arguments: (arguments . (_ "async" body: (_) @body))
        (#eq? @finding "Promise")
        (#match? @body "\\bawait\\b")
        (#not-match? @body "\\bcatch\\b"))

  - id: listener-not-removed
    cwe: 401
    severity: low
    message: removeEventListener is given a new function, so it removes nothing
    failure: The old listener stays, keeps its memory, and runs once more for each time that it was added.
    remedy: Keep the function that you added and pass that one, or add it with an AbortSignal.
    overreach: Deleting the call hides the leak and does not end it.
    query: |
      (call_expression
        function: [(identifier) @finding (member_expression property: (property_identifier) @finding)]
        arguments: (arguments . (_) . [(arrow_function) (function_expression)
          (call_expression function: (member_expression property: (property_identifier) @bind))])
        (#eq? @finding "removeEventListener")
        (#eq? @bind "bind"))
