summary: Express, with its sessions, cookies, CORS, body parsers and uploads.
limits: >-
  Templates and middleware in other files are not read, so neither an unescaped tag in a view nor a validator in front of
  a route is seen. Missing authentication, CSRF protection and rate limits are not looked for.

facts:
  names:
    - {parameter: {type: [express.Request]}, as: http.IncomingMessage}
    - {parameter: {type: [express.Response]}, as: http.ServerResponse}
    # Not use(): an error handler's first parameter is the error.
    - parameter:
        passed_to: &routes ["express*.get", "express*.post", "express*.put", "express*.patch", "express*.delete", "express*.all",
          app.get, app.post, app.put, app.patch, app.delete, router.get, router.post, router.put, router.patch, router.delete]
        index: 0
      as: http.IncomingMessage
    - {parameter: {passed_to: *routes, index: 1}, as: http.ServerResponse}
    - {parameter: {function: "^filename$", index: 2}, as: multer.Callback}
  request.decoded:
    - value: ["*.originalname", "http.IncomingMessage.files*.name", http.IncomingMessage.file.buffer, "http.IncomingMessage.files*.data"]
    - {call: [http.IncomingMessage.param]}
  request:
    - {value: [http.IncomingMessage.path, http.IncomingMessage.originalUrl]}
    - {call: [http.IncomingMessage.get, http.IncomingMessage.header]}

  responses:
    - {call: ["http.ServerResponse*.send", "http.ServerResponse*.json", "http.ServerResponse*.jsonp"], arg: ["0"]}
  # send() answers an object with JSON, so only what is known to be a string is a page.
  xss.sinks:
    - call: ["http.ServerResponse*.send"]
      arg: ["0"]
      when:
        - any:
            - {text: '[^\x00]'}
            - {is: '(http\.IncomingMessage|req)\.(query|params|body|headers|cookies)(\.\w+|\[\])'}
            - {is: '.*\.(replace(All)?|to(Upper|Lower)Case|trim|join)\(\)|(String|decodeURIComponent)\(\)'}
            - {from: [marked, marked.parse, marked.marked, "showdown*.makeHtml"]}
        - not:
            nearby:
              - {call: ["http.ServerResponse*.type", "http.ServerResponse*.contentType"],
                  when: [{arg: ["0"], is: "text|txt|json|csv|text/(plain|csv)|application/json"}]}
              - call: ["http.ServerResponse*.set", "http.ServerResponse*.setHeader", "http.ServerResponse*.header"]
                when: [{arg: ["1", 0.Content-Type], is: "(text/(plain|csv)|application/json).*"}]
  path-traversal.sinks:
    - call: ["http.ServerResponse*.sendFile", "http.ServerResponse*.download"]
      arg: ["0"]
      when: [{not: {arg: [1.root, 2.root], present: true}}]
    - {call: ["http.ServerResponse*.sendFile"], arg: [1.root]}
    - {call: ["http.ServerResponse*.render", "http.IncomingMessage.files*.mv"], arg: ["0"]}
    # The name that multer's diskStorage is told to use.
    - {call: [multer.Callback], arg: ["1"]}
  path-traversal.sanitizers:
    # The multipart parser keeps only the base name.
    - {value: ["*.originalname", "http.IncomingMessage.files*.name"]}
  # A view engine reads its own settings from the data, so the input must not be the whole of it.
  template-injection.options:
    - {call: ["http.ServerResponse*.render"], arg: ["1"], when: [{is: 'http\.IncomingMessage\.(query|body)'}]}

  insecure-cookie.places:
    - call: ["http.ServerResponse*.cookie"]
      when:
        - any: [{arg: [2.secure], is: "false"}, {arg: [2.secure], present: false}]
        - not: {arg: ["1"], is: "^$"}
    - {call: [express-session], when: [{any: [{arg: [0.cookie.secure], present: false}, {arg: [0.cookie.secure], is: "false"}]}]}
    - {call: [cookie-session], when: [{arg: [0.secure], is: "false"}]}
  script-readable-cookie.places:
    - call: ["http.ServerResponse*.cookie"]
      when:
        - {arg: ["0"], is: "(?i).*(sess|sid|token|auth|jwt|remember).*", not: {is: "(?i).*[cx]srf.*"}}
        - any: [{arg: [2.httpOnly], is: "false"}, {arg: [2.httpOnly], present: false}]
        - not: {arg: ["1"], is: "^$"}
    - {call: [express-session, cookie-session], when: [{arg: [0.cookie.httpOnly, 0.httpOnly], is: "false"}]}
  permissive-cors.places:
    - {call: [cors], when: [{arg: [0.origin], is: '\*|true'}]}
    # Opening one route is a choice; opening the whole application is the default.
    - {call: ["*.use"], when: [{arg: ["0"], is: 'cors\(\)', nearby: [{call: [cors], when: [{arg: ["0"], present: false}]}]}]}
  debug-enabled.places:
    - {call: [errorhandler], when: [&always {not: {anywhere: [{value: [process.env.NODE_ENV]},
        {call: ["*.get"], when: [{arg: ["0"], is: env}]}]}}]}
    - {call: ["http.ServerResponse*.json", "http.ServerResponse*.send"], when: [{arg: ["0", 0.env], is: 'process\.env'}]}
    - {call: ["express-graphql*"], when: [{arg: [0.graphiql], is: "true"}, *always]}
  unbounded-body.places:
    - {call: [multer], when: [{arg: [0.limits], present: false}]}
    - {call: [express-fileupload], when: [{arg: [0.limits], present: false}]}
    - call: [express.json, express.raw, express.text, express.urlencoded, "body-parser.*"]
      when: [{arg: [0.limit], is: '(?i)Infinity|\d+ ?[gt]b|([5-9]\d\d|\d{4,}) ?mb'}]
  hardcoded-credential.places:
    - assign: ["?.secret", "?.keys"]
      when: [{arg: [value], constant: true, anywhere: [{call: [express-session, cookie-session, "express-jwt*"]}]}]
    - {call: [cookie-parser], when: [{arg: ["0"], constant: true, present: true}]}
