package vm

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

const radiansPerDegree = math.Pi / 180

var mathLibrary = []entry{
	{"abs", unary(math.Abs)},
	{"acos", unary(math.Acos)},
	{"asin", unary(math.Asin)},
	{"atan", unary(math.Atan)},
	{"atan2", binary(math.Atan2)},
	{"ceil", unary(math.Ceil)},
	{"cos", unary(math.Cos)},
	{"cosh", unary(math.Cosh)},
	{"deg", unary(func(x float64) float64 { return x / radiansPerDegree })},
	{"exp", unary(math.Exp)},
	{"floor", unary(math.Floor)},
	{"fmod", binary(math.Mod)},
	{"frexp", mathFrexp},
	{"ldexp", func(t *thread) int { return t.give(lua.LNumber(math.Ldexp(t.number(1), t.integer(2)))) }},
	{"log", unary(math.Log)},
	{"log10", unary(log10)},
	{"max", extreme(func(x, best float64) bool { return x > best })},
	{"min", extreme(func(x, best float64) bool { return x < best })},
	{"modf", mathModf},
	{"pow", binary(math.Pow)},
	{"rad", unary(func(x float64) float64 { return x * radiansPerDegree })},
	{"random", mathRandom},
	{"randomseed", func(t *thread) int { t.m.seed(int64(t.integer(1))); return 0 }},
	{"sin", unary(math.Sin)},
	{"sinh", unary(math.Sinh)},
	{"sqrt", unary(math.Sqrt)},
	{"tan", unary(math.Tan)},
	{"tanh", unary(math.Tanh)},
}

func unary(fn func(float64) float64) builtin {
	return func(t *thread) int { return t.give(lua.LNumber(fn(t.number(1)))) }
}

func binary(fn func(float64, float64) float64) builtin {
	return func(t *thread) int { return t.give(lua.LNumber(fn(t.number(1), t.number(2)))) }
}

func extreme(beats func(x, best float64) bool) builtin {
	return func(t *thread) int {
		best := t.number(1)
		for i := 2; i <= t.GetTop(); i++ {
			if x := t.number(i); beats(x, best) {
				best = x
			}
		}
		return t.give(lua.LNumber(best))
	}
}

// log10 is exact for powers of ten. Go's is not, which a floor would turn into a wrong digit count.
func log10(x float64) float64 {
	y := math.Log10(x)
	if whole := math.Round(y); math.Abs(whole) < 300 && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

func mathFrexp(t *thread) int {
	fraction, exponent := math.Frexp(t.number(1))
	return t.give(lua.LNumber(fraction), lua.LNumber(exponent))
}

func mathModf(t *thread) int {
	whole, fraction := math.Modf(t.number(1))
	if math.IsInf(whole, 0) {
		fraction = math.Copysign(0, whole)
	}
	return t.give(lua.LNumber(whole), lua.LNumber(fraction))
}

func mathRandom(t *thread) int {
	low, high := 1, 0
	switch t.GetTop() {
	case 0:
		return t.give(lua.LNumber(t.m.random.Float64()))
	case 1:
		high = t.integer(1)
	case 2:
		low, high = t.integer(1), t.integer(2)
	default:
		t.fail("wrong number of arguments")
	}
	if low > high {
		t.failArgument(t.GetTop(), "interval is empty")
	}
	return t.give(lua.LNumber(low + t.m.random.IntN(high-low+1)))
}
