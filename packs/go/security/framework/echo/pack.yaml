summary: Where input enters and leaves an echo service.
limits: A validator's tags are not read as a check. Values set on the context by middleware are not followed.

facts:
  request:
    - call: [github.com/labstack/echo.Context.Param, github.com/labstack/echo.Context.ParamValues, github.com/labstack/echo.Context.Query*,
        github.com/labstack/echo.Context.FormValue, github.com/labstack/echo.Context.FormParams,
        github.com/labstack/echo.Context.Cookie, github.com/labstack/echo.Context.MultipartForm]
    - {call: [github.com/labstack/echo.Context.Bind], arg: ["0"]}
  path-traversal.sinks:
    - {call: [github.com/labstack/echo.Context.File, github.com/labstack/echo.Context.Attachment, github.com/labstack/echo.Context.Inline], arg: ["0"]}
  xss.sinks:
    - {call: [github.com/labstack/echo.Context.HTML, github.com/labstack/echo.Context.HTMLBlob], arg: ["1"]}
    - {call: [github.com/labstack/echo.Context.Blob], arg: ["2"], when: [{arg: ["1"], is: "text/html.*"}]}
  open-redirect.sinks:
    - {call: [github.com/labstack/echo.Context.Redirect], arg: ["1"]}
  response.text:
    - {call: &answers [github.com/labstack/echo.Context.String, github.com/labstack/echo.Context.JSON, github.com/labstack/echo.NewHTTPError], arg: ["1"]}
  response.failure:
    - {call: *answers, arg: ["1"], when: [{arg: ["0"], is: "500"}]}
  body-limit:
    - {call: [github.com/labstack/echo*/middleware.BodyLimit*]}
  permissive-cors.settings:
    - {call: [github.com/labstack/echo*/middleware.CORS], when: [{arg: ["0"], any: [{present: false}, {is: '\*'}]}]}
    - {assign: [github.com/labstack/echo*/middleware.CORSConfig.AllowOrigins], when: [{arg: [value.0, value.1], is: '\*'}]}
  debug-enabled.settings:
    - {assign: [github.com/labstack/echo.Echo.Debug], when: [{arg: [value], is: "true", constant: true}]}
