package setup

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
)

var marketplaceName = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)

// planMarketplace keeps the name, the owner and the other plugins of a marketplace that is already there.
func (p Plugin) planMarketplace(plan *Plan) (string, error) {
	f, err := plan.open(filepath.Join(plan.fence, ".claude-plugin", "marketplace.json"))
	if err != nil {
		return "", err
	}
	d := editJSON(f, origins{})
	var manifest struct{ Description string }
	if err := json.Unmarshal([]byte(shipped("plugin.json")), &manifest); err != nil {
		return "", err
	}
	name, named := d.get("name").(string)
	switch {
	case named && p.Name != "" && p.Name != name:
		return "", fmt.Errorf("%s already names the marketplace %q: leave out --name", f.path, name)
	case !named:
		if name = cmp.Or(p.Name, "harness-plugins"); !marketplaceName.MatchString(name) {
			return "", fmt.Errorf("%q cannot name a marketplace: use lower-case words with hyphens, such as acme-tools", name)
		}
		d.put(nil, "name", name)
		d.put(nil, "description", "Plugins for this team's coding agents")
	}
	if d.get("owner") == nil {
		d.put(nil, "owner", map[string]string{"name": name})
	}
	entry := struct {
		Name        string `json:"name"`
		Source      string `json:"source"`
		Description string `json:"description"`
	}{serverName, "./" + pluginFolder, manifest.Description}
	listed := elements(d.get("plugins"))
	switch i := slices.IndexFunc(listed, func(other any) bool { return field(other, "name") == serverName }); {
	case i >= 0 && field(listed[i], "source") != entry.Source:
		return "", fmt.Errorf("%s has another plugin named %q: rename it", f.path, serverName)
	case i < 0:
		d.push(jsonPath{"plugins"}, entry)
		if f.info != nil {
			f.show(".plugins", "", encode(entry, "", ""))
		}
	}
	return name, d.finish()
}
