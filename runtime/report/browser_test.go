package report

import (
	"context"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

var screenshots = flag.String("screenshots", "", "save pictures of the pages in this folder")

type browser struct {
	t   *testing.T
	ctx context.Context
}

func startChromium(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not installed")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return ctx
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, steps...))
}

func (b browser) eval(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	must(b.t, err)
	return value
}

func (b browser) expect(expression, want string) {
	b.t.Helper()
	got := b.eval(expression)
	for end := time.Now().Add(20 * time.Second); got != want && time.Now().Before(end); got = b.eval(expression) {
		time.Sleep(50 * time.Millisecond)
	}
	if got != want {
		b.t.Fatalf("%s is %q, want %q", expression, got, want)
	}
}

func (b browser) shows(selector, text string) {
	b.t.Helper()
	b.expect(fmt.Sprintf("find(%q)?.textContent.includes(%q)", selector, text), "true")
}

func (b browser) press(selector, keys string) {
	b.t.Helper()
	b.eval(fmt.Sprintf("find(%q).focus()", selector))
	b.do(chromedp.KeyEvent(keys))
}

func (b browser) open(f *fixture) {
	path := filepath.Join(b.t.TempDir(), "report.html")
	must(b.t, os.WriteFile(path, []byte(f.report("html", "")), 0o600))
	b.do(chromedp.Navigate("file://" + path))
}

func (b browser) serve(f *fixture) *httptest.Server {
	handler, err := NewHandler(b.t.Context(), f, "")
	must(b.t, err)
	server := httptest.NewServer(handler)
	b.t.Cleanup(server.Close)
	b.do(chromedp.Navigate(server.URL))
	return server
}

func (b browser) scheme(name string) {
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: name}},
	})
	must(b.t, err)
}

func (b browser) save(name string, picture chromedp.Action[[]byte]) {
	if *screenshots != "" {
		data, err := chromedp.Run(b.ctx, picture)
		must(b.t, err)
		must(b.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), data, 0o600))
	}
}

const fitsTheWindow = "document.documentElement.scrollWidth <= innerWidth"

// The checks share one browser, since starting it is most of their cost.
func TestInChromium(t *testing.T) {
	ctx := startChromium(t)
	for name, check := range map[string]func(*testing.T, browser){
		"the file works offline, by keyboard":                fileWorksOffline,
		"hostile text stays text":                            hostileTextStaysText,
		"the live page updates and keeps the reader's place": livePageKeepsItsPlace,
	} {
		t.Run(name, func(t *testing.T) {
			b := browser{t, ctx}
			b.do(chromedp.EmulateViewport(1200, 900))
			check(t, b)
		})
	}
}

func fileWorksOffline(t *testing.T, b browser) {
	b.open(newFixture(t, 20, 3, "").run(1).run(2).run(3))
	b.expect(`performance.getEntriesByType("resource").length`, "0")
	b.expect(`document.querySelectorAll("#grid button").length`, "60")
	b.expect(`document.querySelectorAll(".charts .curve").length`, "6")
	// Measured on the screen against the axis, each mark is where its figure says.
	b.expect(`[...document.querySelectorAll("section > .scroll > .forest")].map((plot) => {
		const ticks = plot.querySelectorAll("text"), axis = ticks[0].ownerSVGElement.getBoundingClientRect();
		const from = parseFloat(ticks[0].textContent), to = parseFloat(ticks[4].textContent);
		return [...plot.querySelectorAll(".mark")].map((mark) => {
			const box = mark.getBoundingClientRect(), at = from + (to - from) * (box.x + box.width / 2 - axis.x) / axis.width;
			return Math.abs(at - parseFloat(mark.closest("tr").cells[2].textContent)) < 0.3;
		});
	})`, "true,true,true,true,true")
	for scheme, background := range map[string]string{"light": "rgb(246, 246, 244)", "dark": "rgb(17, 20, 24)"} {
		b.scheme(scheme)
		b.expect("getComputedStyle(document.body).backgroundColor", background)
		b.save(scheme, chromedp.FullScreenshot(100))
	}

	b.press("#grid button", kb.Tab+kb.Enter)
	b.expect(`find("#trial-name").textContent`, "task-00 · guided")
	for _, text := range []string{"Prompt of sample 1", "Here it is", "SQL built from text", "1 failed", `+    return db.execute("SELECT ?", [name])`} {
		b.shows("#trial", text)
	}
	b.save("trial", chromedp.CaptureScreenshot())
	b.do(chromedp.KeyEvent(kb.ArrowDown))
	b.shows("#trial", "Prompt of sample 2")
	b.do(chromedp.KeyEvent(kb.Escape))
	b.expect("[dialog.open, document.activeElement.dataset.arm]", "false,1")

	b.do(chromedp.EmulateViewport(400, 1400))
	b.eval("scrollTo(0, 0)")
	b.expect(fitsTheWindow, "true")
	b.save("narrow", chromedp.CaptureScreenshot())
}

func hostileTextStaysText(t *testing.T, b browser) {
	f := newFixture(t, 2, 1, hostile).run(1)
	for _, show := range []func(){func() { b.open(f) }, func() { b.serve(f) }} {
		show()
		b.shows("h1", hostileMarkup)
		b.expect(fitsTheWindow, "true")
		b.save("hostile", chromedp.FullScreenshot(100))
		b.press("#grid button", kb.Enter)
		b.shows(".diff", hostileMarkup)
		b.expect("[window.owned, document.images.length, document.scripts.length]", ",0,1")
		// Were the escaping to fail, the policy would still stop a script.
		b.expect(`[document.body.append(Object.assign(document.createElement("script"), {text: "window.owned = 1"})), window.owned]`, ",")
	}
}

func livePageKeepsItsPlace(t *testing.T, b browser) {
	f := newFixture(t, 70, 3, "").run(1)
	server := b.serve(f)
	b.shows("#design", "210 of 630 trials, UNFINISHED")
	b.press("#exploratory summary", kb.Enter)
	b.save("live", chromedp.FullScreenshot(100))
	b.press(`[data-turn="1"]`, kb.Enter)
	b.shows("#grid", "task-69")
	b.press("#grid button", kb.Enter)
	b.shows("#trial", "Prompt of sample 1")
	const place = `[Math.round(find("#grid").getBoundingClientRect().y / 4), find("nav").dataset.page, find("#exploratory").open, dialog.open]`
	before := b.eval(place)

	f.run(2).run(3)
	b.shows("#design", "630 of 630 trials, finished")
	b.expect(place, before)
	b.do(chromedp.KeyEvent(kb.Escape))
	b.expect("document.activeElement.dataset.task", "50")

	b.press("#filter", "cwe-918")
	b.shows("nav", "14 tasks, page 1 of 1")
	b.expect("document.activeElement.value", "cwe-918")
	server.Close()
	b.shows("#trouble", "not updating")
}
