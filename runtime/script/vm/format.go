package vm

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

var quoter = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", "\\\n", "\r", `\r`, "\x00", `\000`)

// directive is one conversion of C's printf.
type directive struct {
	flags     string
	width     int
	precision int // negative if there is none
	verb      byte
}

func stringFormat(t *thread) int {
	format, argument := t.text(1), 1
	return t.give(t.build(func(b *buffer) {
		for {
			t.spend(numberSteps)
			plain, rest, found := strings.Cut(format, "%")
			b.add(plain)
			if !found {
				return
			}
			if format, found = strings.CutPrefix(rest, "%"); found {
				b.add("%")
				continue
			}
			if argument++; argument > t.GetTop() {
				t.failArgument(argument, "no value")
			}
			var d directive
			d, format = t.cutDirective(rest)
			b.add(t.convert(d, argument))
		}
	}))
}

func (t *thread) cutDirective(s string) (directive, string) {
	rest := strings.TrimLeft(s, "-+ #0")
	d := directive{flags: s[:len(s)-len(rest)], precision: -1}
	if len(d.flags) > 5 {
		t.fail("invalid format (repeated flags)")
	}
	digits := func() (n int) {
		for count := 0; rest != "" && isDigit(rest[0]); count++ {
			if count == 2 {
				t.fail("invalid format (width or precision too long)")
			}
			n, rest = n*10+int(rest[0]-'0'), rest[1:]
		}
		return n
	}
	d.width = digits()
	if strings.HasPrefix(rest, ".") {
		rest = rest[1:]
		d.precision = digits()
	}
	if rest == "" {
		t.fail("invalid option '%%' to 'format'")
	}
	d.verb = rest[0]
	return d, rest[1:]
}

func (t *thread) convert(d directive, n int) string {
	switch d.verb {
	case 'c':
		return d.pad("", string([]byte{t.byteArgument(n)}), false)
	case 's':
		s := t.text(n)
		if d.precision >= 0 {
			s = s[:min(len(s), d.precision)]
		}
		return d.pad("", s, false)
	case 'q':
		s := t.text(n)
		t.charge(4 * len(s))
		t.spend(len(s) / scannedPerStep)
		return `"` + quoter.Replace(s) + `"`
	case 'd', 'i', 'u', 'o', 'x', 'X':
		f := t.number(n)
		if !(f >= math.MinInt64 && f < math.MaxInt64) {
			t.failArgument(n, "number has no integer representation")
		}
		return d.integer(int64(f))
	case 'e', 'E', 'f', 'g', 'G':
		s := d.float(t.number(n))
		t.spend(2 * len(s))
		return s
	}
	t.fail("invalid option '%%%c' to 'format'", d.verb)
	return ""
}

func (d directive) has(flag string) bool { return strings.Contains(d.flags, flag) }

func (d directive) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case d.has("+"):
		return "+"
	case d.has(" "):
		return " "
	}
	return ""
}

// pad fills to the width in bytes. Zeros, where allowed, go between the prefix and the body.
func (d directive) pad(prefix, body string, zeros bool) string {
	missing := max(0, d.width-len(prefix)-len(body))
	switch {
	case d.has("-"):
		return prefix + body + strings.Repeat(" ", missing)
	case zeros && d.has("0"):
		return prefix + strings.Repeat("0", missing) + body
	}
	return strings.Repeat(" ", missing) + prefix + body
}

func (d directive) integer(n int64) string {
	prefix, magnitude, base := "", uint64(n), 10 //nolint:gosec // C wraps a negative number too.
	switch d.verb {
	case 'd', 'i':
		if prefix = d.sign(n < 0); n < 0 {
			magnitude = -magnitude
		}
	case 'o':
		base = 8
	case 'x', 'X':
		if base = 16; d.has("#") && n != 0 {
			prefix = "0x"
		}
	}
	digits := strconv.FormatUint(magnitude, base)
	if n == 0 && d.precision == 0 {
		digits = ""
	}
	digits = strings.Repeat("0", max(0, d.precision-len(digits))) + digits
	if d.verb == 'o' && d.has("#") && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	return d.inCase(d.pad(prefix, digits, d.precision < 0))
}

func (d directive) float(f float64) string {
	sign := d.sign(math.Signbit(f) && !math.IsNaN(f))
	if f = math.Abs(f); math.IsInf(f, 0) || math.IsNaN(f) {
		return d.inCase(d.pad(sign, FormatNumber(lua.LNumber(f)), false))
	}
	precision, format := d.precision, "%.*"
	if precision < 0 {
		precision = 6
	}
	if d.has("#") {
		format = "%#.*"
	}
	return d.pad(sign, fmt.Sprintf(format+string(d.verb), precision, f), true)
}

func (d directive) inCase(s string) string {
	if d.verb < 'a' {
		return strings.ToUpper(s)
	}
	return s
}
