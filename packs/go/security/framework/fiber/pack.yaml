summary: Where input enters and leaves a fiber service.
limits: It is written for version 2. Binding and redirects of version 3, and values kept in Locals, are not followed.

facts:
  request:
    - call: [github.com/gofiber/fiber.Ctx.Params, github.com/gofiber/fiber.Ctx.AllParams, github.com/gofiber/fiber.Ctx.Query,
        github.com/gofiber/fiber.Ctx.Queries, github.com/gofiber/fiber.Ctx.FormValue, github.com/gofiber/fiber.Ctx.Get,
        github.com/gofiber/fiber.Ctx.Cookies, github.com/gofiber/fiber.Ctx.Body, github.com/gofiber/fiber.Ctx.OriginalURL,
        github.com/gofiber/fiber.Ctx.MultipartForm]
    - {call: [github.com/gofiber/fiber.Ctx.*Parser], arg: ["0"]}
  path-traversal.sinks:
    - {call: [github.com/gofiber/fiber.Ctx.SendFile, github.com/gofiber/fiber.Ctx.Download], arg: ["0"]}
    - {call: [github.com/gofiber/fiber.Ctx.SaveFile], arg: ["1"]}
  xss.sinks:
    # A response is plain text unless the handler names another type.
    - call: [github.com/gofiber/fiber.Ctx.Send, github.com/gofiber/fiber.Ctx.SendString, github.com/gofiber/fiber.Ctx.WriteString]
      arg: ["0"]
      when: [{nearby: [{call: [github.com/gofiber/fiber.Ctx.Type, github.com/gofiber/fiber.Ctx.Set], when: [{arg: ["0", "1"], is: '\.?html|text/html.*'}]}]}]
  open-redirect.sinks:
    - {call: [github.com/gofiber/fiber.Ctx.Redirect], arg: ["0"]}
  response.text:
    - {call: [github.com/gofiber/fiber.Ctx.Send, github.com/gofiber/fiber.Ctx.SendString, github.com/gofiber/fiber.Ctx.JSON], arg: ["0"]}
  response.failure:
    - {call: [github.com/gofiber/fiber.NewError], arg: ["1"], when: [{arg: ["0"], is: "500"}]}
  origin.sinks:
    - {call: [github.com/gofiber/fiber.Ctx.Set], arg: ["1"], when: [&origin {arg: ["0"], is: "(?i)access-control-allow-origin"}]}
  permissive-cors.settings:
    - {call: [github.com/gofiber/fiber.Ctx.Set], when: [*origin, {arg: ["1"], is: '\*'}]}
    - {call: [github.com/gofiber/fiber*/middleware/cors.New], when: [{arg: ["0"], present: false}]}
    - {assign: [github.com/gofiber/fiber*/middleware/cors.Config.AllowOrigins], when: [{arg: [value], is: '\*'}]}
  insecure-cookie.settings:
    - {literal: [github.com/gofiber/fiber.Cookie], when: [{arg: [Secure], any: [{present: false}, {is: "false", constant: true}]}, &kept {arg: [Value], present: true, not: {is: "^$", constant: true}}]}
  script-readable-cookie.settings:
    - {literal: [github.com/gofiber/fiber.Cookie], when: [{arg: [HTTPOnly], any: [{present: false}, {is: "false"}]}, *kept, {not: {arg: [Name], is: "(?i).*(csrf|xsrf|theme|lang|locale|consent|pref).*"}}]}
  debug-enabled.settings:
    - {call: [github.com/gofiber/fiber*/middleware/pprof.New]}
