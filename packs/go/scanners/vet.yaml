# What each vet pass means and how to clear it.
rules:
  appends:
    cwe: 1164
    severity: low
    remedy: "Give append the values to add, or remove the call."
  assign:
    cwe: 1164
    severity: low
    remedy: "This assigns a variable to itself. Assign the value that was meant, or remove the statement."
  atomic:
    cwe: 362
    remedy: "Call atomic.AddInt64(&n, 1) without assigning its result back to n."
  bools:
    cwe: 480
    remedy: "This condition is redundant, or always true or false. Check whether && or || was meant, and remove repeated terms."
  copylocks:
    cwe: 667
    remedy: "Do not copy a value that holds a lock. Use a pointer for the receiver, parameter or variable."
  defers:
    cwe: 696
    severity: low
    remedy: "Wrap the deferred call in a function so that time.Since runs at the end: defer func() { ... }()."
  errorsas:
    cwe: 628
    remedy: "Pass errors.As a pointer to a variable of the error type: var target *MyError; errors.As(err, &target)."
  hostport:
    cwe: 1286
    severity: low
    remedy: "Build the address with net.JoinHostPort(host, strconv.Itoa(port)), which also works for IPv6."
  httpresponse:
    cwe: 476
    remedy: "Check the error first, and only then write defer resp.Body.Close()."
  ifaceassert:
    cwe: 704
    remedy: "No type can satisfy both interfaces. Correct the method's signature, or remove the assertion."
  loopclosure:
    cwe: 362
    remedy: "Pass the loop variable to the function literal as an argument."
  lostcancel:
    cwe: 772
    remedy: "Keep the cancel function and write defer cancel() on the next line."
  nilfunc:
    cwe: 480
    remedy: "This compares a function with nil. Call it, with (), and compare its result."
  printf:
    cwe: 628
    remedy: "Make the verbs of the format match the arguments in number and type. Print a variable with a constant format, such as \"%s\"."
  shift:
    cwe: 1335
    remedy: "Convert the value to a wider type before shifting, or shift by fewer bits."
  sigchanyzer:
    cwe: 628
    remedy: "Give signal.Notify a buffered channel: make(chan os.Signal, 1)."
  slog:
    cwe: 628
    severity: low
    remedy: "Give slog its attributes as pairs of a string key and a value: slog.Info(\"login\", \"user\", name)."
  sortslice:
    cwe: 686
    remedy: "Pass sort.Slice the slice itself, not a pointer or an array."
  stdmethods:
    cwe: 573
    severity: low
    remedy: "Give the method the standard signature that the message shows, or rename it."
  stringintconv:
    cwe: 704
    remedy: "Use strconv.Itoa(n) for the digits of a number, or string(rune(n)) for a character."
  structtag:
    cwe: 1286
    remedy: "Write the tag as `json:\"name\"`, on an exported field, and use each name once."
  testinggoroutine:
    cwe: 573
    remedy: "In a goroutine, call t.Error and return in place of t.Fatal."
  timeformat:
    cwe: 682
    remedy: "Use the layout \"2006-01-02\": 01 is the month and 02 is the day."
  unmarshal:
    cwe: 686
    remedy: "Pass a pointer to the value to fill: json.Unmarshal(data, &v)."
  unsafeptr:
    cwe: 825
    remedy: "Do not turn a uintptr back into a pointer. Keep the value as a typed pointer."
  unusedresult:
    cwe: 252
    remedy: "This call only returns a value. Assign or return its result, or remove it."
  waitgroup:
    cwe: 362
    remedy: "Call wg.Add(1) before the go statement, not inside the goroutine."
