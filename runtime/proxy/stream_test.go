package proxy_test

import (
	"bufio"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"harness/runtime/model/modeltest"
	"harness/runtime/proxy"
)

const (
	withUsage = streamed + `,"stream_options":{"include_usage":true}`
	declared  = `,"tools":[{"type":"function","function":{"name":"weather","parameters":{"properties":{"city":{}}}}},` +
		`{"type":"function","function":{"name":"write","parameters":{"properties":{"path":{},"content":{}}}}}]`
	usageEvent = `data: {"id":"c","choices":[],` + usage + "}\n\n"
)

func fragment(index int, fields string) string {
	return delta(fmt.Sprintf(`{"tool_calls":[{"index":%d,%s}]}`, index, fields))
}

// pieces cuts text at random between characters.
func pieces(random *rand.Rand, text string) []string {
	var all []string
	longest := []int{1, 4, 30, 1000}[random.IntN(4)]
	for rest := []rune(text); len(rest) > 0; {
		n := min(len(rest), 1+random.IntN(longest))
		all, rest = append(all, string(rest[:n])), rest[n:]
	}
	return all
}

// weave interleaves sequences, which keep their own order and begin in order.
func weave(random *rand.Rand, sequences [][]string) []string {
	var woven []string
	for begun := 0; len(sequences) > 0; {
		i := random.IntN(min(begun+1, len(sequences)))
		begun = max(begun, i+1)
		woven = append(woven, sequences[i][0])
		if sequences[i] = sequences[i][1:]; len(sequences[i]) == 0 {
			sequences, begun = append(sequences[:i], sequences[i+1:]...), begun-1
		}
	}
	return woven
}

// invent gives one random choice, whole and as the choices of chunks.
func invent(random *rand.Rand, index int, structured bool) (whole string, chunks []string) {
	stretches := []string{
		"Plain ü text.\n", "Use `x` or ``y``.\n", "\n", fenced(sound), fenced(flawed), fenced(stubborn), "```json\n{}\n```\n",
		"~~~\n" + flawed + "~~~\n", strings.ReplaceAll(fenced(flawed), "\n", "\r\n"), "<think>\n" + fenced(stubborn) + "</think>\n",
		"1. Step\n   " + strings.ReplaceAll(fenced(flawed), "\n", "\n   ") + "\n", "```python\n" + flawed, stubborn,
	}
	content := ""
	for range random.IntN(4) {
		content += stretches[random.IntN(len(stretches))]
	}
	codes := []string{sound, flawed, stubborn}
	if structured {
		content = file("a.py", codes[random.IntN(3)])
	}
	choice := func(delta, finish string) string {
		return fmt.Sprintf(`{"index":%d,"delta":%s,"finish_reason":%s}`, index, delta, finish)
	}
	deltas := []string{`{"role":"assistant"}`}
	for _, piece := range pieces(random, content) {
		deltas = append(deltas, `{"content":`+quote(piece)+`}`)
	}
	var calls []string
	var fragments [][]string
	for i := range random.IntN(4) {
		id, name, arguments := fmt.Sprint("id", i), "weather", `{"city":"Oslo"}`
		if random.IntN(3) > 0 {
			name, arguments = "write", file("a.py", codes[random.IntN(3)])
		}
		calls = append(calls, toolCall(id, name, arguments))
		var own []string
		head := fmt.Sprintf(`"id":%q,"type":"function",`, id)
		for _, field := range [][2]string{{"name", name}, {"arguments", arguments}} {
			for _, piece := range pieces(random, field[1]) {
				own, head = append(own, fmt.Sprintf(`{"tool_calls":[{"index":%d,%s"function":{%q:%s}}]}`, i, head, field[0], quote(piece))), ""
			}
		}
		fragments = append(fragments, own)
	}
	reason := quote([]string{"stop", "length", "tool_calls"}[random.IntN(3)])
	if deltas = append(deltas, weave(random, fragments)...); random.IntN(2) == 0 {
		deltas = append(deltas, "{}")
	}
	for _, d := range deltas[:len(deltas)-1] {
		chunks = append(chunks, choice(d, "null"))
	}
	return fmt.Sprintf(`{"index":%d,"message":{"content":%s,"tool_calls":[%s]},"finish_reason":%s}`, index, quote(content), strings.Join(calls, ","), reason),
		append(chunks, choice(deltas[len(deltas)-1], reason))
}

func TestAnySplitIntoChunksGivesTheUnstreamedResult(t *testing.T) {
	var body atomic.Value
	upstream := func(w http.ResponseWriter, r *http.Request) { serve(body.Load().(string))(w, r) }
	rigs := []*rig{start(t, upstream), start(t, upstream, blocking)}
	compared := 0
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 6))
		r, fields := rigs[seed%2], declared
		structured := random.IntN(8) == 0
		if structured {
			fields += jsonMode
		}
		var wholes []string
		var sequences [][]string
		for index := range 1 + random.IntN(2) {
			whole, chunks := invent(random, index, structured)
			wholes, sequences = append(wholes, whole), append(sequences, chunks)
		}
		var events strings.Builder
		for chunks := weave(random, sequences); len(chunks) > 0; {
			n := min(len(chunks), 1+random.IntN(8)/7)
			events.WriteString(event(strings.Join(chunks[:n], ",")))
			chunks = chunks[n:]
		}
		events.WriteString(usageEvent + done)

		body.Store(`{"choices":[` + strings.Join(wholes, ",") + `],` + usage + `}`)
		want := r.chat(fields).read(t)
		body.Store(events.String())
		for _, form := range []string{withUsage, ""} {
			got := r.chat(fields + form).read(t)
			if strings.Contains(got.Error, "after it had been streamed") {
				// Unfenced code that had flowed as prose: the whole reply withholds everything instead.
				holds(t, fmt.Sprint(want), "content_filter")
				continue
			}
			if want.Verdict == "" {
				// An unchanged body has its verdict in a header.
				got.Verdict = ""
			}
			if compared++; !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d, fields %q:\n got %+v\nwant %+v", seed, form, got, want)
			}
		}
	}
	equal(t, "most replies were compared", compared > 180, true)
}

func TestProseAndOtherToolsStreamUnchanged(t *testing.T) {
	body := delta(`{"role":"assistant","content":null}`) + delta(`{"reasoning":"hm","novel":[1.0]}`) + text("Hello") +
		text(strings.Repeat("long ", 30000)) + fragment(0, `"id":"a","function":{"name":"weather","arguments":""}`) +
		fragment(0, `"function":{"arguments":"{}"}`) + finish("tool_calls")
	r := start(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		fmt.Fprint(zipped, strings.ReplaceAll(": ping\n\n"+body+usageEvent+"data:[DONE]", "\n", "\r\n"))
	})
	equal(t, "with usage", r.chat(declared+withUsage).body, body+usageEvent+done)
	equal(t, "without usage", r.chat(declared+streamed).body, body+done)
}

// until reads lines up to one that holds want.
func until(t *testing.T, lines *bufio.Reader, want string) (read string) {
	t.Helper()
	for !strings.Contains(read, want) {
		line, err := lines.ReadString('\n')
		if read += line; err != nil {
			t.Fatalf("no %q in %q: %v", want, read, err)
		}
	}
	return read
}

func TestProseFlowsWhileCodeIsHeld(t *testing.T) {
	more := make(chan string)
	r := start(t, func(w http.ResponseWriter, _ *http.Request) {
		serve(text("Here it"))(w, nil)
		for ok, next := true, ""; ok; next, ok = <-more {
			fmt.Fprint(w, next)
			w.(http.Flusher).Flush()
		}
	}, func(o *proxy.Options) { o.Heartbeat = time.Millisecond })
	defer close(more)
	response, err := r.open(t.Context(), "POST", chatPath, ask(streamed))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	lines := bufio.NewReader(response.Body)
	until(t, lines, "Here it")
	more <- text(" is:\n```python\n" + flawed)
	lacks(t, until(t, lines, "is:")+until(t, lines, ": harness\n"), "hashlib")
	more <- text("```\nAfter")
	got := until(t, lines, "After")
	holds(t, got, "sha256")
	lacks(t, got, "md5")
	more <- finish("stop") + done
	holds(t, until(t, lines, "[DONE]"), "[harness] repaired")
}

func TestAFailedStreamNeverFinishesNormally(t *testing.T) {
	held := text(fenced(stubborn)[:20]) + text("md5(")
	for name, c := range map[string]struct{ rest, want string }{
		"cut":              {"", "broke off"},
		"cut in an event":  {`data: {"choi`, "cannot be checked"},
		"error":            {`data: {"error":{"message":"boom sk-0123456789abc"}}` + "\n\n" + done, "boom [redacted]"},
		"error as text":    {`data: {"error":"boom"}` + "\n\n" + done, "boom"},
		"old llama.cpp":    {`error: {"code":400,"message":"boom"}` + "\n\n" + done, "boom"},
		"old vLLM":         {`data: {"object":"error","message":"boom"}` + "\n\n" + done, "boom"},
		"named event":      {"event: error\ndata: boom\n\n" + done, "boom"},
		"finish in error":  {finish("error") + done, "failed"},
		"text past finish": {finish("stop") + text(fenced(flawed)) + done, "goes on"},
		"too much held":    {strings.Repeat(text(strings.Repeat("x", 1<<20)), 33) + finish("stop") + done, "32 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, serve(text("Hi\n")+held+c.rest), blocking, func(o *proxy.Options) { o.Key = "sk-0123456789abc" })
			raw := r.chat(streamed)
			got := raw.read(t)
			holds(t, got.Error, c.want)
			equal(t, "finish", got.Choices[0].Finish, "")
			lacks(t, raw.body, "[DONE]", "md5")
		})
	}
}

func TestEndlessReasoningIsCutOff(t *testing.T) {
	body := text("<think>") + strings.Repeat(text(strings.Repeat("x", 1<<20)), 33) + finish("stop") + done
	got := start(t, serve(body)).chat(streamed).body
	holds(t, got[len(got)-300:], "larger than 32 MiB")
}

func TestAStreamMayOmitDoneOnceFinished(t *testing.T) {
	equal(t, "body", start(t, serve(text("Hi")+finish("stop"))).chat(streamed).body, text("Hi")+finish("stop")+done)
}

func TestLogprobsDescribeOnlyWhatIsSent(t *testing.T) {
	for code, want := range map[string]string{sound: "Hi\n" + fenced(sound) + "Bye", flawed: "Hi\n"} {
		var body string
		for token := range strings.Lines("Hi\n" + fenced(code) + "Bye") {
			body += event(`{"index":0,"delta":{"content":` + quote(token) + `},"logprobs":{"content":[{"token":` + quote(token) + `}]}}`)
		}
		got := start(t, serve(body+finish("stop")+done)).chat(streamed)
		equal(t, "tokens", got.read(t).Choices[0].Tokens, want)
		lacks(t, got.body, "md5(")
	}
}

func TestCallsThatShareAnIndexStayApart(t *testing.T) {
	for _, index := range []string{`"index":0,`, ""} {
		var body string
		for _, id := range []string{"a", "b"} {
			body += delta(`{"tool_calls":[{` + index + `"extra_content":"signed",` + toolCall(id, "write", file("a.py", flawed))[1:] + `]}`)
		}
		got := start(t, serve(body+finish("tool_calls")+done)).chat(streamed)
		want := []seenCall{{"a", "write", file("a.py", sound)}, {"b", "write", file("a.py", sound)}}
		equal(t, "calls", fmt.Sprint(got.read(t).Choices[0].Calls), fmt.Sprint(want))
		equal(t, "signatures", strings.Count(got.body, `"extra_content":"signed"`), 2)
	}
}

func TestACallThatFlowedCannotFinishWithFlawedCode(t *testing.T) {
	body := fragment(0, toolCall("a", "weather", file("a.py", stubborn))[1:len(toolCall("a", "weather", file("a.py", stubborn)))-1])
	got := start(t, serve(body+finish("tool_calls")+done), blocking).chat(declared + streamed).read(t)
	holds(t, got.Error, "discard this reply")
	equal(t, "finish", got.Choices[0].Finish, "")
}

func TestADisconnectCancelsTheUpstreamAndTheRepair(t *testing.T) {
	for _, fields := range []string{"", streamed} {
		repairing, upstreamEnded := make(chan struct{}), make(chan struct{})
		stuck := modeltest.Func(t, func(modeltest.Request) modeltest.Response {
			close(repairing)
			return modeltest.Response{Stall: modeltest.Forever}
		})
		r := start(t, func(w http.ResponseWriter, q *http.Request) {
			defer close(upstreamEnded)
			if _, _ = io.Copy(io.Discard, q.Body); fields == "" {
				serve(saying(fenced(flawed)))(w, q)
				return
			}
			serve(text(fenced(flawed)+"More"))(w, q)
			w.(http.Flusher).Flush()
			<-q.Context().Done()
		}, repairWith(stuck.URL))
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			<-repairing
			cancel()
		}()
		if response, err := r.open(ctx, "POST", chatPath, ask(fields)); err == nil {
			_, _ = io.Copy(io.Discard, response.Body)
			_ = response.Body.Close()
		}
		<-upstreamEnded
		// Close waits for the handler, which waits for its repairs.
		r.server.Close()
		holds(t, r.log.String(), "status=499")
	}
}
