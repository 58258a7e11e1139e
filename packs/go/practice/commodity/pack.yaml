summary: Go that passes its tests, and then loses data, leaks or hangs when something else fails.
limits: >-
  A rule asks whether a check appears anywhere in the function, not whether every path reaches it, so one check covers two
  responses. A value that is returned or passed on is trusted. Only net/http, database/sql and bufio are known.
  continues-after-error reads gofmt's layout, and also sees comments and strings.

facts:
  practice.requests:
    - call: [net/http.Get, net/http.Head, net/http.Post, net/http.PostForm, net/http.Client.Do, net/http.Client.Get,
        net/http.Client.Head, net/http.Client.Post, net/http.Client.PostForm]
  practice.response-passed-on:
    - {call: ["*"], when: [{arg: ["0.."], type: [net/http.Response]}]}
    - {return: {function: ".*"}, when: [{arg: [value], type: [net/http.Response]}]}
  practice.queries:
    - call: [database/sql.*.Query, database/sql.*.QueryContext]
  practice.rows-passed-on:
    - {call: ["*"], when: [{arg: ["0.."], type: [database/sql.Rows]}]}
    - {return: {function: ".*"}, when: [{arg: [value], type: [database/sql.Rows]}]}

rules:
  - id: status-unchecked
    cwe: 252
    severity: low
    message: The response is read, but its status is never checked
    failure: A 404 or 500 is not an error to net/http, so the error page is decoded or saved as if it were the data.
    remedy: Compare resp.StatusCode with what you expect before you read the body, and return an error that names it.
    overreach: Some services report failure in the body, whatever the status.
    match:
      - use: practice.requests
        when:
          - nearby:
              - {call: [io.ReadAll, io/ioutil.ReadAll, encoding/json.NewDecoder, encoding/xml.NewDecoder], when: [{arg: ["0"], from: [net/http.Response.Body]}]}
              - {call: [io.Copy], when: [{arg: ["1"], from: [net/http.Response.Body]}, {not: {arg: ["0"], is: io.Discard}}]}
          - not: {nearby: [{value: [net/http.Response.StatusCode, net/http.Response.Status]}, {use: practice.response-passed-on}]}

  - id: body-not-closed
    cwe: 772
    severity: low
    message: The response's body is never closed
    failure: Each call whose body is not read to its end keeps a connection, until the process runs out of file descriptors.
    remedy: Add defer resp.Body.Close() after the check of the error.
    overreach: A function that hands the body to its caller must leave it open.
    match:
      - use: practice.requests
        when:
          - not:
              nearby:
                - {call: ["*.Close"], when: [{arg: [receiver], from: [net/http.Response.Body]}]}
                - {call: ["*"], when: [{arg: ["0.."], from: [net/http.Response.Body]}, {arg: ["0.."], type: [io.Closer]}]}
                - {return: {function: ".*"}, when: [{arg: [value], type: [io.ReadCloser]}]}
                - {use: practice.response-passed-on}

  - id: no-timeout
    cwe: 1088
    severity: low
    message: This HTTP client waits without limit
    failure: A server that accepts the connection and never answers holds the goroutine, and whoever waits for it, for ever.
    remedy: Use an http.Client with a Timeout, or make the request with a context that has a deadline.
    overreach: Timeout covers reading the body too, so it cuts off streams and long downloads.
    match:
      - call: [net/http.Get, net/http.Head, net/http.Post, net/http.PostForm]
        when: [&unlimited {not: {anywhere: [{assign: [net/http.Client.Timeout], when: [{arg: [receiver], from: [net/http.DefaultClient]}]}]}}]
      - call: [net/http.Client.Do, net/http.Client.Get, net/http.Client.Post]
        when:
          - {arg: [receiver], from: [net/http.DefaultClient]}
          - *unlimited
          - &no-context {not: {anywhere: [{call: [net/http.NewRequestWithContext, net/http.Request.WithContext]}]}}
      - literal: [net/http.Client]
        when:
          - {arg: [Timeout], present: false}
          - {arg: [Transport], present: false}
          - not: {nearby: [{assign: [net/http.Client.Timeout]}]}
          - *no-context

  - id: rows-not-closed
    cwe: 772
    severity: low
    message: The query's rows are never closed
    failure: Leaving before the last row keeps the connection, until the pool is empty and every query blocks.
    remedy: Add defer rows.Close() after the check of the error. Use Exec for a statement that returns no rows.
    overreach: Rows close themselves when Next returns false, so a loop with no way out does not leak.
    match:
      - use: practice.queries
        when: [{not: {nearby: [{call: [database/sql.Rows.Close]}, {use: practice.rows-passed-on}]}}]

  - id: iteration-error-unchecked
    cwe: 391
    severity: low
    message: The loop's error is never checked
    failure: A lost connection, or a line over 64 KiB, ends the loop just as the last item does, and part of the data passes for all of it.
    remedy: After the loop, return the error from rows.Err() or scanner.Err().
    overreach: A scanner over a short string in memory cannot fail.
    match:
      - call: [database/sql.Rows.Next]
        when: [{nearby: [{use: practice.queries}]}, {not: {nearby: [{call: [database/sql.Rows.Err]}]}}]
      - call: [bufio.Scanner.Scan]
        when:
          - nearby: [{call: [bufio.NewScanner], when: [{not: {arg: ["0"], from: [os.Stdin]}}]}]
          - not: {nearby: [{call: [bufio.Scanner.Err]}]}

  - id: no-rollback
    cwe: 460
    severity: low
    message: The transaction is committed, but never rolled back
    failure: A return before Commit leaves it open, holding its connection and its locks.
    remedy: Add defer tx.Rollback() after Begin succeeds. It does nothing once the transaction is committed.
    overreach: A helper that receives the transaction may roll it back.
    match:
      - call: [database/sql.DB.Begin]
        when: [{nearby: [{call: [database/sql.Tx.Commit]}]}, {not: {nearby: [{call: [database/sql.Tx.Rollback]}]}}]

  - id: continues-after-error
    cwe: 705
    severity: medium
    message: The handler goes on after it has sent an error
    failure: http.Error does not stop the handler, so the refused request is still carried out.
    remedy: Return after http.Error.
    overreach: What follows may be logging or cleaning up that both outcomes need.
    regex: '\bif .*\{( //.*)?\n(\t+\w*[lL]og\w*\..*\n)?\t+http\.(Error|NotFound)\(.*\)( //.*)?\n\t+\}\n(\s*//.*\n)*\s*((if|for|var|defer|switch|go) |[\w, ]+:?= |\w+[.(])'
