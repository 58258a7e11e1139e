summary: FastAPI and Starlette.
limits: >-
  A route is known by its decorator. A parameter counts as input unless its name is a usual one for a dependency, and
  neither a model's constraints nor a route's pattern are read. A path parameter holds no slash unless it is declared
  :path, so it counts as a file name only where more path follows it, or a folder is removed. Windows also splits at a backslash.

facts:
  names:
    - {parameter: {type: [fastapi.Request, fastapi.requests.Request, starlette.requests.Request]}, as: web.Request}
    - {parameter: {type: [fastapi.UploadFile, starlette.datastructures.UploadFile]}, as: fastapi.UploadFile}
  request:
    - {value: [web.Request.query_params, web.Request.path_params]}
    - {call: [web.Request.json, web.Request.body, web.Request.form, "*.receive_text", "*.receive_json"]}
    - parameter:
        decorator: &routes ["fastapi.*().get", "fastapi.*().post", "fastapi.*().put", "fastapi.*().patch", "fastapi.*().delete",
          "fastapi.*().api_route", "*router.get", "*router.post", "*router.put", "*router.patch", "*router.delete",
          "*Router().get", "*Router().post", "*Router().put", "*Router().patch", "*Router().delete"]
  json-body:
    - {call: [web.Request.json]}
    - {parameter: {decorator: *routes, type: [dict]}}
  upload-name:
    - {value: [fastapi.UploadFile.filename]}
  inert:
    - {call: [web.Request.url_for, "*.url_path_for"]}
    - {parameter: {decorator: *routes, name: "^(db|session|conn|settings|config|current_user|response|background_tasks)$"}}
    - {parameter: {type: [int, float, bool, uuid.UUID, "pydantic*.UUID4", "enum.*Enum"]}}
  response:
    - {return: {decorator: *routes}, arg: [value]}
    - {return: {decorator: ["*.exception_handler"]}, arg: [value]}
    - {call: [fastapi.HTTPException, "*.exceptions.HTTPException"], arg: ["1", detail]}

  path-segment:
    - {parameter: {decorator: *routes, route: "\\{NAME\\}"}}

  xss.sinks:
    - {call: ["*.HTMLResponse"], arg: ["0", content]}
    - {call: [fastapi.Response, "*.responses.Response"], arg: ["0", content], when: [{arg: [media_type], is: ".*(html|svg).*"}]}
  xss.sanitizers:
    - {call: ["*.TemplateResponse", "*.HTMLResponse", "*.JSONResponse"]}
  open-redirect.sinks:
    - {call: ["*.RedirectResponse"], arg: ["0", url], when: [{before: "^(/?|(https?:)?//[^/?#]*)$"}]}

  debug-enabled.calls:
    - {call: [fastapi.FastAPI, starlette.applications.Starlette], when: [{arg: [debug], is: "true", constant: true}]}
  permissive-cors.calls:
    - call: ["*.add_middleware", "*.Middleware", "*.CORSMiddleware"]
      when:
        - {arg: [allow_credentials], is: "true"}
        - any: [{arg: [allow_origins.0], is: "\\*"}, {arg: [allow_origin_regex], is: "(https\\??://)?\\.[*+]"}]
