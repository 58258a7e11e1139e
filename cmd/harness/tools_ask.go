package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"harness/runtime/engine"
	"harness/runtime/termtext"
	"harness/runtime/toolgate"
)

// askOnTerminal uses the terminal itself, since standard input may be the spec, or a pipe that says yes to all.
func askOnTerminal(ctx context.Context, question toolgate.Question) (bool, error) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return false, toolgate.ErrNobody
	}
	defer tty.Close()
	// What was typed before the question is no answer to it.
	if tty.SetReadDeadline(time.Now().Add(50*time.Millisecond)) == nil {
		_, _ = io.Copy(io.Discard, tty)
		_ = tty.SetReadDeadline(time.Time{})
	}
	// The arguments are shown whole, and the name comes again after them, in case they fill the screen.
	_, err = fmt.Fprintf(tty, "The strategy wants to call %[1]s with:\n  %[2]s\nYou are asked because %[3]s.\nCall %[1]s? [y/N] ",
		question.Tool, termtext.VisibleLine(question.Arguments), question.Why)
	if err != nil {
		return false, toolgate.ErrNobody
	}
	return readConsent(ctx, tty, tty)
}

// readConsent waits for the answer to a question that ends in "[y/N] ". If ctx ends first, it ends the question's line.
func readConsent(ctx context.Context, in io.Reader, out io.Writer) (bool, error) {
	consent := make(chan bool, 1)
	go func() {
		line, err := bufio.NewReader(in).ReadString('\n')
		answer := strings.ToLower(strings.TrimSpace(line))
		consent <- err == nil && (answer == "y" || answer == "yes")
	}()
	select {
	case answer := <-consent:
		return answer, nil
	case <-ctx.Done():
		fmt.Fprintln(out)
		return false, context.Cause(ctx)
	}
}

// ask keeps the status line from drawing over the question.
func (p *progress) ask(ctx context.Context, question toolgate.Question) (bool, error) {
	p.line.mu.Lock()
	defer p.line.mu.Unlock()
	if p.line.out.live {
		p.line.out.printf(eraseLine)
	}
	return askOnTerminal(ctx, question)
}

func toolProgress(event engine.Event) string {
	name := fmt.Sprintf("tool %.64s", event.Tool.Name)
	if event.Tool.List {
		name = "list of tools"
	}
	return oneLine(strings.TrimSuffix(fmt.Sprintf("  %s: %s: %s", name, event.Result.Status, event.Result.Reason), ": "))
}
