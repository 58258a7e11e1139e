summary: Django and Django REST framework.
limits: >-
  A request is known by the name "request". Template files and URL patterns are not read, so a view's other parameters count
  as input only in a snippet. Settings are read as written, whichever file is deployed.

facts:
  request:
    - {value: ["web.Request.GET", web.Request.POST, web.Request.FILES, web.Request.COOKIES, web.Request.META, web.Request.body,
        web.Request.data, web.Request.query_params, "*.request.GET", "*.request.POST", "*.request.FILES", "*.request.data",
        "*.request.query_params"]}
    - {value: ["*.cleaned_data"]}
  json-body:
    - {value: [web.Request.data, web.Request.body]}
  upload-name:
    - {value: ["*.FILES[].name", "*.FILES.get().name"]}
  inert:
    - {call: [django.urls.reverse, django.urls.reverse_lazy, django.shortcuts.reverse, "*.get_absolute_url"]}
    # A record that input selects is not itself that input.
    - {call: [django.shortcuts.get_object_or_404, "*.objects.get", "*.objects.filter"]}
  url-quoted:
    - {call: [django.utils.http.urlencode]}
  response:
    - {call: ["django.http.HttpResponse*", django.http.JsonResponse, rest_framework.response.Response], arg: ["0", content, data]}

  sql-injection.statements:
    - {call: ["*.extra"], arg: [where, select, tables], when: [{not: {constant: true}}]}
    - {call: ["django.db.*.RawSQL"], arg: ["0", sql]}
  sql-injection.sinks:
    - {call: ["*.objects.raw", "django.db.connection*.execute*"], arg: ["0"]}
  xss.sinks:
    - call: [django.http.HttpResponse, django.http.HttpResponseBadRequest, django.http.HttpResponseNotFound,
        django.http.HttpResponseForbidden, django.http.HttpResponseServerError]
      arg: ["0", content]
      when: [{any: [{arg: ["1", content_type], present: false}, {arg: ["1", content_type], is: ".*(html|svg).*"}]}]
  xss.trusting:
    - {call: ["django.utils.*.mark_safe", django.utils.safestring.SafeString, django.utils.html.format_html], arg: ["0"]}
  xss.sanitizers:
    - {call: ["django.utils.html.*escape", "django.utils.html.format_html*", django.template.loader.render_to_string]}
  template-injection.sinks:
    - {call: [django.template.Template, "django.template.*.from_string"], arg: ["0"]}
  open-redirect.sinks:
    - call: [django.shortcuts.redirect, django.http.HttpResponseRedirect, django.http.HttpResponsePermanentRedirect]
      arg: ["0", to, redirect_to]
      when: [{before: "^(/?|(https?:)?//[^/?#]*)$"}]
  header-injection.sinks:
    - {assign: ["django.http.*()[]", "django.http.*().headers[]"], arg: [key]}
    - {assign: ["django.http.*()[]", "django.http.*().headers[]"], arg: [value], when: [{arg: [key], is: "(?i)content-type|set-cookie|refresh|content-security-policy"}]}

  debug-enabled.calls:
    - {assign: [DEBUG], when: [{arg: [value], is: "true", constant: true}, {anywhere: [{assign: [INSTALLED_APPS, ALLOWED_HOSTS]}]}]}
  permissive-cors.calls:
    - assign: [CORS_ALLOW_ALL_ORIGINS, CORS_ORIGIN_ALLOW_ALL]
      when: [{arg: [value], is: "true"}, {anywhere: [{assign: [CORS_ALLOW_CREDENTIALS], when: [{arg: [value], is: "true"}]}]}]
  insecure-cookie.settings:
    - {assign: [SESSION_COOKIE_SECURE, CSRF_COOKIE_SECURE], when: [{arg: [value], is: "false", constant: true}]}
  script-readable-cookie.settings:
    - {assign: [SESSION_COOKIE_HTTPONLY], when: [{arg: [value], is: "false", constant: true}]}
  empty-password.settings:
    - {assign: [DATABASES], when: [{arg: ["value.*.PASSWORD"], is: "^$", constant: true}, {not: {arg: ["value.*.ENGINE"], is: ".*sqlite3"}}]}
  session-tampering.stores:
    - {assign: ["web.Request.session[]"], arg: [key]}
    - {assign: ["web.Request.session[]"], arg: [value], when: [{arg: [key], is: "(?i)(is_|user_)?(role|admin|superuser|staff|permissions?)"}]}

rules:
  - id: plaintext-password
    cwe: 256
    severity: high
    message: A user's password is stored as it was typed
    attack: Whoever reads the table has every password.
    remedy: Create the user with User.objects.create_user, or call user.set_password(password).
    overreach: A value that is already a hash, as in an import, must be assigned directly.
    taint:
      - sources: [{use: request}]
        sinks: [{call: ["*User.objects.create", "django.*.get_user_model().objects.create", "django.*.User"], arg: [password]}]
        sanitizers: [{call: ["*.make_password", "*hash*"]}]
