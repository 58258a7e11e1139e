summary: Route parameters and middleware of chi, whose handlers are those of net/http.
limits: A regular expression in a route's pattern is not read as a check, and neither is a sign-in in front of the profiler.

facts:
  request:
    - {call: [github.com/go-chi/chi.URLParam, github.com/go-chi/chi.URLParamFromCtx, github.com/go-chi/chi.Context.URLParam]}
  body-limit:
    - {call: [github.com/go-chi/chi*/middleware.RequestSize]}
  permissive-cors.settings:
    - {call: [github.com/go-chi/cors.AllowAll]}
    - {assign: [github.com/go-chi/cors.Options.AllowedOrigins], when: [{arg: [value.0, value.1], is: '(https?://)?\*'}]}
  debug-enabled.settings:
    - {call: [github.com/go-chi/chi*/middleware.Profiler]}
