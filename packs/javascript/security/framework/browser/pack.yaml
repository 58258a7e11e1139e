summary: The browser's DOM, with React's dangerouslySetInnerHTML, jQuery and Angular's sanitizer.
limits: >-
  Scripts inside HTML, Vue and Svelte files are not read. Data from a server counts as input only in the file that fetches
  it. Any read of a message's origin in its handler, except a test of a part of it, is taken for a check.

words:
  stored-secret: [token, jwt, password, secret, apikey, credentials, sessionid]

facts:
  names:
    - {parameter: {name: "^(event|evt|ev)$"}, as: Event}
  page:
    - {value: [location.hash, location.search, document.location.hash, document.location.search]}
    - {call: ["URL().searchParams.get", location.href.split], when: [{arg: [receiver], from: [location, location.href, document.URL]}]}
    - call: ["react-router*.useSearchParams", "react-router*.useParams", next/navigation.useSearchParams]
  # Text that is no attacker's to choose directly, but is often another user's.
  page.content:
    - {use: page}
    - {value: [location.href, document.location.href, document.URL, document.documentURI, document.referrer, document.cookie]}
    - {value: ["document.*().value", "*.target.value", Event.data]}
    - {call: ["*.json"], when: [{arg: ["0"], present: false}]}
    - {call: [JSON.parse], when: [{arg: ["0"], from: ["*.responseText"]}]}
    - {call: [axios.get, localStorage.getItem, sessionStorage.getItem, "$().val", "jquery().val", prompt]}
    - {parameter: {passed_to: [addEventListener], name: "^(e|message|msg)$"}}
    - {parameter: {passed_to: [$.get, $.getJSON, $.post, net.Socket.on], index: 0}}

  dom.writes:
    - {assign: ["*.innerHTML", "*.outerHTML", "*.srcdoc", "*.__html"], arg: [value]}
    - {call: [document.write, document.writeln], arg: ["*"]}
    - {call: ["*.insertAdjacentHTML"], arg: ["1"]}
    - {call: ["*.createContextualFragment", "*.setHTMLUnsafe", "*.bypassSecurityTrust*", "$(*.html", "jQuery(*.html", "jquery(*.html"],
        arg: ["0"]}
    - call: [$, jQuery, jquery, "*.html", "*.append", "*.prepend", "*.after", "*.before", "*.replaceWith"]
      arg: ["0"]
      when: [{text: '<[a-zA-Z]'}]
  xss.sinks: [{use: dom.writes}]
  xss.snippet-sinks: [{use: dom.writes}]
  xss.content: [{use: page.content}]
  xss.content-sinks: [{use: dom.writes}]
  xss.addresses:
    - {assign: ["document.*().href", a.href, iframe.src], arg: [value], when: [{before: "^$"}]}
    - {call: ["*.setAttribute", "*.attr"], arg: ["1"], when: [{arg: ["0"], is: "href|action"}, {before: "^$"}]}
    - assign: ["document.createElement().src"]
      arg: [value]
      when: [{before: "^$", nearby: [{call: [document.createElement], when: [{arg: ["0"], is: "script|iframe"}]}]}]
  xss.sanitizers:
    # The page's own address, parsed, is still percent-encoded.
    - {call: [URL], when: [{arg: ["0"], is: 'location(\.href)?'}]}
    # Markup that the browser serialised is already escaped.
    - {value: ["*.innerHTML", "*.outerHTML"]}

  open-redirect.sinks:
    - assign: [location, location.href, document.location, document.location.href, top.location, top.location.href]
      arg: [value]
      when: [&elsewhere {before: '^/?$|^([a-z\x00]+:)?//[^/?#\x00]*$'}]
    - {call: [location.assign, location.replace, open], arg: ["0"], when: [*elsewhere]}

rules:
  - bind: token-in-web-storage
    remedy: Keep the token in a variable, or have the server set it as an HttpOnly, Secure cookie.
    overreach: A token in a variable is lost on reload, and a cookie needs protection from CSRF.
    match:
      - call: [localStorage.setItem, sessionStorage.setItem]
        when:
          - {arg: ["0"], is: "(?i).*(token|jwt|password|secret|api_?-?key|credentials?|session_?id)(_?key)?",
              not: {is: "(?i).*([cx]srf|page|push|fcm).*"}}
      - {call: [localStorage.setItem, sessionStorage.setItem],
          when: [{arg: ["1"], named: stored-secret}, {not: {arg: ["0"], is: "(?i).*([cx]srf|page|push|fcm|expir).*"}}]}
      - {assign: ["localStorage.*oken", "sessionStorage.*oken", localStorage.jwt, sessionStorage.jwt, localStorage.password]}
      - {assign: [document.cookie], when: [{arg: [value], text: '(?i)^\w*(token|jwt|password|session_?id)=\x00',
          not: {text: '(?i)^\w*[cx]srf'}}]}

  - id: unchecked-message-origin
    cwe: 346
    severity: medium
    message: A message from another window is used without checking its origin
    attack: Any page that opens or frames this one sends it messages, which are acted on as if they were trusted.
    remedy: Start the handler with if (event.origin !== "https://app.example.com") return;
    overreach: A worker's or a socket's messages have no origin to check.
    query: |
      ((call_expression function: (member_expression object: (identifier) @window property: (property_identifier) @method)
          arguments: (arguments . (string) @type . [(arrow_function) (function_expression)] @handler)) @finding
        (#eq? @window "window") (#eq? @method "addEventListener") (#match? @type "^.message.$")
        (#not-match? @handler "\\borigin\\b|\\.source\\s*[!=]=|[!=]=\\s*\\w+\\.source\\b"))
      ((assignment_expression left: (member_expression) @target right: [(arrow_function) (function_expression)] @handler) @finding
        (#eq? @target "window.onmessage")
        (#not-match? @handler "\\borigin\\b|\\.source\\s*[!=]="))
    # A handler that is declared apart from its listener.
    match:
      - call: [addEventListener]
        when:
          - {arg: ["0"], is: message}
          - not: {anywhere: [{value: ["*.origin", "*.source"]}, {value: [self, "self.*"]}, {call: [importScripts]}]}
      # A part of an origin is no check: example.com.evil.test holds example.com.
      - {call: [in], when: [{arg: ["1"], is: &origin '(Event|\?|e)\.origin'}, {arg: ["0"], constant: true},
          &listens {anywhere: [{call: [addEventListener], when: [{arg: ["0"], is: message}]}]}]}
      - {call: ["*.startsWith"], when: [{arg: [receiver], is: *origin}, *listens]}

  - id: message-to-any-origin
    cwe: 201
    severity: medium
    message: A message is posted to whatever page the other window holds
    attack: A page that frames or opens this one receives the message, and the data in it.
    remedy: Pass the receiver's origin instead of "*", as in postMessage(data, "https://app.example.com").
    overreach: A widget that any site may embed, and a sandboxed frame, have no origin to name.
    match:
      - {call: ["*postMessage"], when: [{arg: ["1", 1.targetOrigin], is: '\*'}, {arg: ["0"], constant: false}]}
