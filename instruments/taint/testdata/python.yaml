words: {secret: [token, apikey]}
detectors:
  run:
    taint:
      - sources:
          - {call: [source]}
          - {value: [web.request.args]}
          - {call: ["*.recv_into"], arg: ["0"]}
          - {parameter: {entry: true, name: ^command$}}
          - {parameter: {decorator: ["web.App().route"]}}
          - {parameter: {base: [web.View], function: ^get$, index: 0}}
          - {parameter: {passed_to: [web.serve]}}
        sinks:
          - {call: [sink, os.system, "db.connect().cursor().execute"], arg: ["0", text]}
          - {call: [spawn], arg: ["0.0"]}
          - {call: [fetch], arg: ["0"], when: [{not: {text: "^https://[^/\\x00]+/"}}]}
          - {call: [load], arg: ["0"], when: [{before: "/$"}]}
          - {assign: ["*.html"], arg: [value]}
          - {return: {decorator: ["web.App().route"]}, arg: [value]}
        sanitizers: [{call: [quote]}, {parameter: {route: "<int:NAME>"}}]
        guards:
          - {call: [valid], arg: ["0"], outcome: "true"}
          - {call: [ensure], arg: ["0"], outcome: returns}
          - {call: ["*.startswith"], arg: [receiver], outcome: "true", when: [{from: [os.path.realpath]}]}
          - {call: [in], arg: ["1"], outcome: "false", when: [{arg: ["0"], is: "\\.\\."}]}
          - {call: [in, "=="], arg: ["0"], outcome: "true", when: [{from: ["*.netloc"]}, {arg: ["1"], tainted: false}]}
        dangerous: "';"
  weak:
    match:
      - {call: [hashlib.new], when: [{arg: ["0", name], is: "(?i)md5"}]}
      - {call: [keygen], when: [{arg: ["0"], below: 2048}]}
      - {call: [os.chmod], when: [{arg: ["1"], bits: 2}]}
      - {call: [cipher], when: [{arg: [iv], constant: true}]}
      - {call: [cookie], when: [{arg: [secure], present: false}]}
      - {call: [random.random], when: [{any: [{arg: [result], named: secret}, {arg: [function], named: secret}]}]}
      - {call: [parse], when: [{not: {nearby: [{call: [harden]}]}}]}
      - {call: [listen], when: [{anywhere: [{call: [debug]}]}]}
      - {value: [ssl.CERT_NONE]}
  shape:
    query: '((call function: (_) @f) @finding (#resolves? @f "pickle.loads"))'
    regex: "BEGIN [A-Z]+ KEY"
