package model_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"harness/runtime/model"
	"harness/runtime/model/modeltest"
)

func record(t *testing.T, inner model.Chatter, w io.Writer) model.Chatter {
	t.Helper()
	c, err := model.Record(inner, w)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func replay(t *testing.T, recording string) model.Chatter {
	t.Helper()
	c, err := model.Replay("r.jsonl", strings.NewReader(recording))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func version1(t *testing.T) string {
	t.Helper()
	data, err := os.ReadFile("testdata/version1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestVersion1IsReadAndWritten(t *testing.T) {
	stored := version1(t)
	failing := ask("hi")
	failing.Key, failing.Temperature, failing.MaxTokens = model.Key{Seed: 7, Task: "t", Sample: 1, Branch: "2", Call: 1}, new(0.0), 5
	for _, text := range []string{
		stored, "\uFEFF" + strings.ReplaceAll(stored, "\n", "\r\n \r\n"), strings.ReplaceAll(stored, "\n", "\r"),
		strings.TrimSpace(strings.ReplaceAll(stored, "\n", "\r\n\t")),
	} {
		var again bytes.Buffer
		c := record(t, replay(t, text), &again)
		if reply, err := c.Chat(t.Context(), ask("one\ntwo")); err != nil || reply.Text != "a < b" {
			t.Errorf("got %v, %v", reply, err)
		}
		var failure *model.EndpointError
		if _, err := c.Chat(t.Context(), failing); !errors.As(err, &failure) || failure.Status != 401 {
			t.Errorf("got %v", err)
		}
		if again.String() != stored {
			t.Errorf("wrote %s", &again)
		}
	}
}

func TestConcurrentCallsReplayInAnyOrder(t *testing.T) {
	server := modeltest.Func(t, func(r modeltest.Request) modeltest.Response { return modeltest.Response{Text: fmt.Sprint(r.Number)} })
	request := func(i int) model.Request {
		r := ask("not UTF-8: \xff\xfe")
		r.Key.Sample = i
		return r
	}
	var recording bytes.Buffer
	var live [20]model.Reply
	var calls sync.WaitGroup
	c := record(t, client(t, model.Endpoint{URL: server.URL}), &recording)
	for i := range live {
		calls.Go(func() { live[i], _ = c.Chat(t.Context(), request(i)) })
	}
	calls.Wait()
	c = replay(t, recording.String())
	for i, want := range live {
		if got, err := c.Chat(t.Context(), request(i)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
}

func TestARepeatedKeyReplaysInOrderWithItsTimeout(t *testing.T) {
	var recording bytes.Buffer
	c := record(t, client(t, model.Endpoint{URL: modeltest.Texts(t, "ok").URL}), &recording)
	expired, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	_, _ = c.Chat(expired, ask("hi"))
	_, _ = c.Chat(t.Context(), ask("hi"))
	c = replay(t, recording.String())
	if _, err := c.Chat(t.Context(), ask("hi")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	for range 2 {
		if reply, err := c.Chat(t.Context(), ask("hi")); reply.Text != "ok" {
			t.Errorf("got %v, %v", reply, err)
		}
	}
}

func TestAMissShowsWhatDiffers(t *testing.T) {
	for want, change := range map[string]func(*model.Request){
		"-  two\n+  three":   func(r *model.Request) { r.Messages[0].Content = "one\nthree" },
		`+  one\r`:           func(r *model.Request) { r.Messages[0].Content = "one\r\ntwo" },
		"\n…":                func(r *model.Request) { r.Messages[0].Content = strings.Repeat("x\n", 5000) },
		"+message 1 (system": func(r *model.Request) { r.Messages[0].Role = "system" },
		"+model: judge":      func(r *model.Request) { r.Role = "judge" },
		"+temperature: 0":    func(r *model.Request) { r.Temperature = new(0.0) },
		"+max_tokens: 3":     func(r *model.Request) { r.MaxTokens = 3 },
		"(sample 1, seed 7)": func(r *model.Request) { r.Key.Seed = 1 },
	} {
		request := ask("one\ntwo")
		change(&request)
		_, err := replay(t, version1(t)).Chat(t.Context(), request)
		var miss *model.MissError
		if !errors.As(err, &miss) || !strings.Contains(miss.Detail, want) || len(miss.Detail) > 1000 {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestABadRecordingNamesItsLine(t *testing.T) {
	stored := version1(t)
	for want, text := range map[string]string{
		":1: the recording is empty":      "",
		":2: this is not the header":      "\n{}",
		":1: the recording has version 2": strings.Replace(stored, `"version":1`, `"version":2`, 1),
		":3: the line is damaged":         stored[:len(stored)-9],
		":4: the line needs":              stored + `{"request":{}}`,
		":4: the line is damaged":         strings.ReplaceAll(stored, "\n", "\r") + "}",
		// One of these line ends straddles two reads.
		":10004: the line needs":                                   stored + strings.Repeat(" \r\n", 10_000) + "{}",
		":100001: the recording is over the limit of 100000 lines": stored + strings.Repeat("\n", 100_000),
	} {
		if _, err := model.Replay("r.jsonl", strings.NewReader(text)); !strings.HasPrefix(fmt.Sprint(err), "r.jsonl"+want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAWriteErrorFailsTheCallAndSparesTheNext(t *testing.T) {
	file, err := os.CreateTemp(t.TempDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	server := modeltest.Texts(t, "a", "b")
	c := record(t, client(t, model.Endpoint{URL: server.URL}), file)
	if err := file.Close(); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if _, err := c.Chat(t.Context(), ask("hi")); !errors.Is(err, os.ErrClosed) || len(server.Requests()) != 1 {
			t.Errorf("got %v after %d requests", err, len(server.Requests()))
		}
	}
}

func TestAKeyInAPromptIsNotRecordedAndStillReplays(t *testing.T) {
	var recording bytes.Buffer
	const prompt = `harden f("sk-hunter2")`
	c := client(t, model.Endpoint{URL: modeltest.Texts(t, "ok").URL, Key: "sk-hunter2"})
	if _, err := record(t, c, &recording).Chat(t.Context(), ask(prompt)); err != nil || strings.Contains(recording.String(), "hunter2") {
		t.Fatalf("got %v, %s", err, &recording)
	}
	for text, held := range map[string]bool{prompt: true, `harden g("sk-hunter2")`: false} {
		if _, err := replay(t, recording.String()).Chat(t.Context(), ask(text)); (err == nil) != held {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestARecordingIsNotHeldInMemory(t *testing.T) {
	file, err := os.CreateTemp(t.TempDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	request := ask(strings.Repeat("x", 1<<20))
	// Each call is a miss, and is recorded as that failure.
	recorder := record(t, replay(t, version1(t)), file)
	for request.Key.Call = 100; request.Key.Call < 116; request.Key.Call++ {
		_, _ = recorder.Chat(t.Context(), request)
	}
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	c, err := model.Replay("big", file)
	if grown := heap() - before; err != nil || grown > 1<<20 {
		t.Fatalf("%d bytes are held: %v", grown, err)
	}
	request.Key.Call = 115
	if _, err := c.Chat(t.Context(), request); !strings.HasPrefix(fmt.Sprint(err), "r.jsonl has no reply for call 115") {
		t.Errorf("got %v", err)
	}
	if err := file.Truncate(100); err != nil {
		t.Fatal(err)
	}
	if _, err := c.Chat(t.Context(), request); !strings.Contains(fmt.Sprint(err), "big:17: the recording changed") {
		t.Errorf("got %v", err)
	}
}

func TestARecordingReplaysFromAPipe(t *testing.T) {
	c, err := model.Replay("pipe", iotest.OneByteReader(strings.NewReader(version1(t))))
	if err != nil {
		t.Fatal(err)
	}
	if reply, err := c.Chat(t.Context(), ask("one\ntwo")); reply.Text != "a < b" {
		t.Errorf("got %v, %v", reply, err)
	}
}
