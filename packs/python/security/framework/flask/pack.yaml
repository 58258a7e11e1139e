summary: Flask, Quart and Werkzeug.
limits: >-
  Template files are not read, so a "safe" filter in one is not seen. A view is known by its decorator or its base class.
  Werkzeug refuses line breaks in headers, so only a header's name and the content type are sinks.

facts:
  request:
    # The whole object, since a helper that is given it returns something that the client sent.
    - {value: [flask.request, quart.request, request.args, request.form, request.values, request.json, request.files]}
    - {parameter: {decorator: &routes ["flask.*().route", "flask.*().get", "flask.*().post", "flask.*().put", "flask.*().patch",
        "flask.*().delete", "*.route"]}}
    - {parameter: {base: [flask.views.MethodView, "flask_rest*.Resource"], function: "^(get|post|put|patch|delete)$"}}
    - {value: [web.Request.args, web.Request.form, web.Request.values, web.Request.files]}
  json-body:
    - {value: [flask.request.json]}
    - {call: [flask.request.get_json]}
  upload-name:
    - {value: ["flask.request.files*.filename"]}
  inert:
    - {value: [flask.request.method, flask.request.endpoint, flask.request.blueprint, flask.request.url_rule,
        flask.request.remote_addr, flask.request.scheme, flask.request.content_length, flask.request.script_root]}
    - {parameter: {route: "<(int|float|uuid|any)(\\([^)]*\\))?:NAME>"}}
    - {call: [flask.url_for, quart.url_for]}
    - {call: ["flask.request.*.get"], when: [{arg: [type], is: "int|float|bool"}]}
  response:
    - {return: {decorator: *routes}, arg: [value]}
    - {return: {decorator: ["*.errorhandler"]}, arg: [value]}

  xss.sinks:
    # Only text is sent as HTML: a dictionary or a list becomes JSON.
    - return: {decorator: *routes}
      arg: [value]
      when: [&text {any: [{text: "[^\\x00]"}, {is: 'flask\.request\.(args|form|values|cookies|headers)(\.get\(\)|\[\])'}]}]
    - return: {decorator: *routes}
      arg: [value.0]
      when: [*text, {arg: [value], is: 'tuple\(\)'}, {not: {arg: [value.1.Content-Type, value.2.Content-Type], is: "text/plain.*|application/.*"}}]
    - {call: [flask.make_response], arg: ["0.0"], when: [*text, {arg: ["0"], is: 'tuple\(\)'}]}
    - call: [flask.make_response, flask.Response, werkzeug.Response, werkzeug.wrappers.Response]
      arg: ["0", response]
      when:
        - not: {is: '(dict|list|tuple)\(\)'}
        - any: [{arg: [mimetype, content_type], present: false}, {arg: [mimetype, content_type], is: ".*(html|svg).*"}]
        - not: {nearby: [{assign: ["*.mimetype", "*.content_type"]}, {assign: ["*[]"], when: [{arg: [key], is: "(?i)content-(type|disposition)"}]}]}
    - {call: [flask.render_template_string], arg: ["*"], when: [{arg: ["0"], text: '\|\s*safe\b'}]}
  xss.trusting:
    - {call: [flask.Markup], arg: ["0"]}
  xss.sanitizers:
    - {call: [flask.escape, flask.render_template, flask.render_template_string, flask.jsonify, flask.redirect, flask.send_file,
        flask.send_from_directory, flask.make_response, flask.Response, "quart.render_template*", quart.jsonify]}
  template-injection.sinks:
    - {call: [flask.render_template_string, flask.stream_template_string, quart.render_template_string], arg: ["0", source]}
  path-traversal.sinks:
    # With a download name, what a helper returns is as likely a buffer as a path.
    - {call: [flask.send_file, quart.send_file], arg: ["0", path_or_file], when: [{any: [*text, {arg: [download_name, attachment_filename], present: false}]}]}
    - {call: [flask.send_from_directory], arg: ["0", directory]}
    - {call: ["*.request.files*.save"], arg: ["0", dst]}
  open-redirect.sinks:
    - {call: [flask.redirect, quart.redirect, werkzeug.utils.redirect], arg: ["0", location], when: [&off-site {before: "^(/?|(https?:)?//[^/?#]*)$"}]}
    - {assign: ["*[]"], arg: [value], when: [{arg: [key], is: "[Ll]ocation"}, {arg: [receiver], is: ".*(headers|Response\\(\\))"}, *off-site]}
  open-redirect.sanitizers:
    - {value: [flask.request.url, flask.request.base_url, flask.request.url_root, flask.request.host_url, flask.request.path,
        flask.request.full_path, flask.request.host]}
  header-injection.sinks:
    - {assign: ["flask.*().headers[]"], arg: [key]}
    - {assign: ["flask.*().headers[]"], arg: [value], when: [{arg: [key], is: &decisive "(?i)content-type|set-cookie|refresh|content-security-policy"}]}
    - {call: &add-header ["flask.*().headers.add", "flask.*().headers.set", "werkzeug.*Headers().add", "werkzeug.*Headers().set"], arg: ["0"]}
    - {call: *add-header, arg: ["1"], when: [{arg: ["0"], is: *decisive}]}

  debug-enabled.calls:
    - {call: ["flask.Flask().run", "quart.Quart().run", "*app.run", "flask_socketio.SocketIO().run"], when: [{arg: [debug], is: "true"}]}
    - {assign: ["flask.Flask().debug"], when: [{arg: [value], is: "true"}]}
    - {assign: ["*.config[]"], when: [{arg: [key], is: DEBUG}, {arg: [value], is: "true"}]}
  permissive-cors.calls:
    - call: [flask_cors.CORS, flask_cors.cross_origin]
      when:
        - {arg: [supports_credentials], is: "true"}
        - any: [{arg: [origins, resources], present: false}, {arg: [origins, origins.0], is: "\\*"}]
  insecure-cookie.settings:
    - {assign: ["*.config[]"], when: [{arg: [key], is: "\\w+_COOKIE_SECURE"}, {arg: [value], is: "false", constant: true}]}
  script-readable-cookie.settings:
    - {assign: ["*.config[]"], when: [{arg: [key], is: "(SESSION|REMEMBER)_COOKIE_HTTPONLY"}, {arg: [value], is: "false", constant: true}]}
  hardcoded-credential.settings:
    - {assign: ["*.secret_key"], when: [{arg: [value], constant: true}, {not: {arg: [value], is: "null|"}}]}
    - {assign: ["*.config[]"], when: [{arg: [key], is: "\\w*(SECRET_KEY|PASSWORD)"}, {arg: [value], constant: true}, {not: {arg: [value], is: "null|"}}]}
    - {assign: ["*.config[]"], when: [{arg: [value], text: "^[\\w+]+://[^/:@]*:[^/@\\x00]+@"}]}
  empty-password.settings:
    - {assign: ["*.config[]"], when: [{arg: [value], text: "^[\\w+]+://[^/:@]+:@"}]}
  session-tampering.stores:
    - {assign: ["flask.session[]"], arg: [key]}
    - {assign: ["flask.session[]"], arg: [value], when: [{arg: [key], is: "(?i)(is_|user_)?(role|admin|superuser|staff|permissions?)"}]}
    - {call: [flask.session.update], arg: ["0"]}

rules:
  - id: csrf-disabled
    cwe: 352
    severity: medium
    message: Protection against forged requests is switched off
    attack: A page on another site submits a form here, with the user's cookies.
    remedy: Remove the setting, and put the CSRF token in each form.
    overreach: Tests and APIs that sign in by header, not by cookie, need no token.
    match:
      - {assign: ["*.config[]"], when: [{arg: [key], is: "WTF_CSRF_ENABLED|JWT_COOKIE_CSRF_PROTECT"}, {arg: [value], is: "false", constant: true}]}

  - id: session-tampering
    cwe: 501
    severity: high
    message: Input chooses a key of the session, or a privilege in it
    attack: The caller writes a role or another user's id into a store that the rest of the program trusts.
    remedy: Write only fixed keys, and take a role from the user's record, never from the request.
    overreach: Free-form preferences must go in a dictionary of their own under one fixed key.
    taint:
      - sources: [{use: request}]
        sinks: [{use: session-tampering.stores}]
        sanitizers: [{use: inert}, {call: ["*.first", "*.fetchone", "*.find_one", "*.query.get*"]}]
