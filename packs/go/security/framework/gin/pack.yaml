summary: Where input enters and leaves a gin service.
limits: A binding tag, such as oneof or alphanum, is not read as a check. Values set on the context by middleware are not followed.

facts:
  request:
    - call: [github.com/gin-gonic/gin.Context.Param, github.com/gin-gonic/gin.Context.*Query, github.com/gin-gonic/gin.Context.Query*,
        github.com/gin-gonic/gin.Context.*PostForm*, github.com/gin-gonic/gin.Context.GetHeader, github.com/gin-gonic/gin.Context.Cookie,
        github.com/gin-gonic/gin.Context.GetRawData, github.com/gin-gonic/gin.Context.MultipartForm]
    - {call: [github.com/gin-gonic/gin.Context.Bind*, github.com/gin-gonic/gin.Context.ShouldBind*, github.com/gin-gonic/gin.Context.MustBindWith], arg: ["0"]}
  path-traversal.sinks:
    - {call: [github.com/gin-gonic/gin.Context.File, github.com/gin-gonic/gin.Context.FileAttachment], arg: ["0"]}
    - {call: [github.com/gin-gonic/gin.Context.SaveUploadedFile], arg: ["1"]}
  xss.sinks:
    - {call: [github.com/gin-gonic/gin.Context.Data], arg: ["2"], when: [{arg: ["1"], is: "text/html.*"}]}
    # String sends plain text, unless the handler has already named a type.
    - call: [github.com/gin-gonic/gin.Context.String]
      arg: ["1.."]
      when: [{nearby: [{call: [github.com/gin-gonic/gin.Context.Header, net/http.Header.Set], when: [{arg: ["1"], is: "text/html.*"}]}]}]
  other-content:
    - {call: [github.com/gin-gonic/gin.Context.Header], when: [{arg: ["0"], is: "(?i)content-type"}, {arg: ["1"], is: "(text/(plain|csv|event-stream)|application/(json|octet-stream)).*"}]}
  open-redirect.sinks:
    - {call: [github.com/gin-gonic/gin.Context.Redirect], arg: ["1"]}
  response.text:
    - {call: &answers [github.com/gin-gonic/gin.Context.String, github.com/gin-gonic/gin.Context.*JSON], arg: ["1.."]}
  response.failure:
    - {call: *answers, arg: ["1.."], when: [{arg: ["0"], is: "500"}]}
  origin.sinks:
    - {call: [github.com/gin-gonic/gin.Context.Header], arg: ["1"], when: [&origin {arg: ["0"], is: "(?i)access-control-allow-origin"}]}
  permissive-cors.settings:
    - {call: [github.com/gin-gonic/gin.Context.Header], when: [*origin, {arg: ["1"], is: '\*'}]}
    - {call: [github.com/gin-contrib/cors.Default]}
    - {assign: [github.com/gin-contrib/cors.Config.AllowAllOrigins], when: [{arg: [value], is: "true"}]}
    - {assign: [github.com/gin-contrib/cors.Config.AllowOrigins], when: [{arg: [value.0, value.1], is: '\*'}]}
  insecure-cookie.settings:
    - {call: [github.com/gin-gonic/gin.Context.SetCookie], when: [{arg: ["5"], is: "false", constant: true}, &kept {not: {arg: ["2"], below: 0}}]}
  script-readable-cookie.settings:
    - {call: [github.com/gin-gonic/gin.Context.SetCookie], when: [{arg: ["6"], is: "false"}, *kept, {not: {arg: ["0"], is: "(?i).*(csrf|xsrf|theme|lang|locale|consent|pref).*"}}]}
  debug-enabled.settings:
    - {call: [github.com/gin-contrib/pprof.Register]}
  unbounded-body.readers:
    - {call: [github.com/gin-gonic/gin.Context.GetRawData], when: [{not: {anywhere: [{call: [net/http.MaxBytesReader, net/http.MaxBytesHandler]}]}}]}
