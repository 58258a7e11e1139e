package golang

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"harness/instruments/verdict"
)

var (
	commandSinks = regexp.MustCompile(`^os/exec\.Command(Context)?$`)
	// interpreters are safe with input only after a fixed script.
	interpreters = strings.Fields(`sh ash bash csh dash fish ksh mksh rbash tcsh zsh python pythonw py pypy perl ruby node nodejs
		php lua luajit tclsh rscript julia groovy`)
	// launchers take a command or program text among their arguments, wherever it stands.
	launchers = strings.Fields(`cmd command powershell pwsh wscript cscript mshta rundll start wsl osascript env sudo su doas runuser
		pkexec busybox toybox xargs parallel nohup nice ionice timeout time watch setsid stdbuf flock chroot nsenter unshare taskset
		strace ltrace gdb script expect eval exec ssh rsh at systemd-run tmux screen awk gawk mawk nawk sed ed vi vim emacs
		sqlite psql mysql deno bun npx uvx java r`)
	// runsNext are the options and subcommands with which an ordinary program runs what follows.
	runsNext = strings.Fields(`-exec -execdir -ok -okdir --exec --eval --command --rsh --upload-pack --to-command exec run`)
)

// command splits a call of exec.Command or exec.CommandContext.
func command(call ssa.CallInstruction) (program, arguments ssa.Value) {
	args := call.Common().Args
	return args[len(args)-2], args[len(args)-1]
}

// programNames lists what v may be, if that is a choice among constants.
func programNames(v ssa.Value) ([]string, bool) {
	if lookup := resultOf(v, "os/exec.LookPath"); lookup != nil {
		v = lookup.Call.Args[0]
	}
	choices := []ssa.Value{v}
	if phi, ok := v.(*ssa.Phi); ok {
		choices = phi.Edges
	}
	var names []string
	for _, choice := range choices {
		text, ok := constantText(choice)
		if !ok {
			return nil, false
		}
		names = append(names, programName(text))
	}
	return names, true
}

// programName turns `C:\Python\Python3.12.exe` into "python".
func programName(path string) string {
	name := strings.ToLower(path[strings.LastIndexAny(path, `/\`)+1:])
	if strings.HasSuffix(name, ".bat") || strings.HasSuffix(name, ".cmd") {
		return "cmd"
	}
	return strings.TrimRight(strings.TrimSuffix(name, ".exe"), "0123456789.")
}

// fixedProgram holds when input can only be an argument of a program that the code chose.
func (*callIndex) fixedProgram(call ssa.CallInstruction) bool {
	program, list := command(call)
	names, ok := programNames(program)
	arguments, isKnown := elements(list)
	if !ok || !isKnown && slices.ContainsFunc(listedTexts(list, map[ssa.Value]bool{}), launches) {
		return false
	}
	if isKnown && every(arguments, isConstant) {
		return true
	}
	for _, argument := range arguments {
		if text, ok := constantText(argument); ok && launches(text) {
			return false
		}
	}
	return every(names, func(name string) bool {
		if !slices.Contains(interpreters, name) {
			return !slices.Contains(launchers, name)
		}
		if len(arguments) == 0 {
			return false
		}
		script, ok := constantText(arguments[0])
		return ok && !strings.HasPrefix(script, "-") && strings.Contains(script, ".")
	})
}

func launches(argument string) bool {
	return slices.Contains(runsNext, argument) || slices.Contains(interpreters, programName(argument))
}

// listedTexts gathers the constants that go into a slice built with append.
func listedTexts(v ssa.Value, seen map[ssa.Value]bool) []string {
	if text, ok := constantText(v); ok {
		return []string{text}
	}
	if seen[v] {
		return nil
	}
	seen[v] = true
	var parts []ssa.Value
	switch v := v.(type) {
	case *ssa.Phi:
		parts = v.Edges
	case *ssa.Call:
		parts = v.Call.Args
	case *ssa.Slice:
		for _, use := range referrers(v.X) {
			if address, ok := use.(*ssa.IndexAddr); ok {
				for _, use := range referrers(address) {
					if store, ok := use.(*ssa.Store); ok {
						parts = append(parts, store.Val)
					}
				}
			}
		}
	}
	var texts []string
	for _, part := range parts {
		texts = append(texts, listedTexts(part, seen)...)
	}
	return texts
}

// chosenPrograms reports the commands that G204 passes over: it trusts a parameter as the program,
// and a variable whose first value is a constant.
func (c *callIndex) chosenPrograms(u *unit) []verdict.Finding {
	var findings []verdict.Finding
	for _, call := range c.all {
		if commandSinks.MatchString(callee(call)) && !c.fixedProgram(call) {
			finding := u.finding(toolGosec, "G204", u.fset.Position(c.starts[call.Common().Pos()]), "A variable decides what this command runs")
			finding.CWE = 78
			findings = append(findings, finding)
		}
	}
	return findings
}
