package rule

// The flaws that a route can have.
const (
	Anonymous  = "anonymous"
	Unowned    = "unowned"
	Weaker     = "weaker"
	Escalating = "escalating"
)

// RouteFlaws lists the values of Detector.Routes.
var RouteFlaws = []string{Anonymous, Unowned, Weaker, Escalating}

// RouteFacts lists the facts by which routes are found and judged. A pack writes each with "routes." before it.
var RouteFacts = []string{
	"apps", "routers", "ordered", "verbs", "attach", "groups", "injectors", "options", "prefixes", "neutral",
	"guards", "roles", "ownership", "identity", "refusals", "redirects", "public",
	"data", "ids", "input", "privileges", "accounts",
}
