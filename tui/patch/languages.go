package patch

import (
	"path"
	"strings"
)

// language is as much of a syntax as the lexer needs.
type language struct {
	enclosures  []enclosure // one whose opening begins with another's comes first
	keywords    []string
	ignoresCase bool
}

// languageOf chooses a language by a file's name. It returns nil for a file that it does not know.
//
// The languages are built on demand, because every hook of an agent starts this program and waits
// for its package variables.
func languageOf(file string) *language {
	var (
		slashes      = enclosure{kind: Comment, open: "//"}
		slashStar    = enclosure{kind: Comment, open: "/*", close: "*/", isLong: true}
		hash         = enclosure{kind: Comment, open: "#", needsSpace: true}
		dashes       = enclosure{kind: Comment, open: "--"}
		markup       = enclosure{kind: Comment, open: "<!--", close: "-->", isLong: true}
		double       = enclosure{kind: String, open: `"`, close: `"`}
		single       = enclosure{kind: String, open: "'", close: "'"}
		rawSingle    = enclosure{kind: String, open: "'", close: "'", isRaw: true}
		character    = enclosure{kind: String, open: "'", close: "'", holdsOneCharacter: true}
		template     = enclosure{kind: String, open: "`", close: "`", isLong: true}
		rawBackticks = enclosure{kind: String, open: "`", close: "`", isLong: true, isRaw: true}
		tripleDouble = enclosure{kind: String, open: `"""`, close: `"""`, isLong: true}
		tripleSingle = enclosure{kind: String, open: "'''", close: "'''", isLong: true}
	)
	const curlyKeywords = "break case continue default do else enum false for if return switch true while "
	define := func(keywords string, enclosures ...enclosure) *language {
		return &language{keywords: strings.Fields(keywords), enclosures: enclosures}
	}

	name := strings.ToLower(path.Base(file))
	switch name[strings.LastIndexByte(name, '.')+1:] { // The extension, or the whole of a name that has none.
	case "go":
		return define("break case chan const continue default defer else fallthrough false for func go goto if import interface "+
			"map nil package range return select struct switch true type var", slashes, slashStar, double, character, rawBackticks)
	case "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte":
		return define(curlyKeywords+"as async await catch class const delete export extends finally from function implements import in "+
			"instanceof interface let new null of private public readonly static super this throw try type typeof undefined var void yield",
			slashes, slashStar, double, single, template)
	case "py", "pyi", "bzl":
		return define("False None True and as assert async await break class continue def del elif else except finally for from global "+
			"if import in is lambda nonlocal not or pass raise return try while with yield", hash, tripleDouble, tripleSingle, double, single)
	case "rs":
		return define("Self as async await break const continue crate dyn else enum extern false fn for if impl in let loop match mod "+
			"move mut pub ref return self static struct super trait true type unsafe use where while", slashes, slashStar, double, character)
	case "c", "h", "cc", "cpp", "cxx", "hh", "hpp", "m", "mm", "cu":
		return define(curlyKeywords+"NULL auto bool catch char class const constexpr define delete double endif extern float goto ifdef ifndef "+
			"include inline int long namespace new nullptr private protected public short signed sizeof static struct template this throw "+
			"try typedef typename union unsigned using virtual void volatile", slashes, slashStar, double, character)
	case "java", "cs", "kt", "kts", "scala", "swift", "dart", "groovy", "gradle", "zig", "proto":
		return define(curlyKeywords+"abstract async await catch class const def extends extension final finally fn fun func guard implements "+
			"import in interface internal let namespace new nil null object override package private protected protocol pub public "+
			"static struct super this throw throws try using val var void when", slashes, slashStar, tripleDouble, double, single)
	case "php":
		return define(curlyKeywords+"as catch class const echo elseif extends final finally fn foreach function implements interface match "+
			"namespace new null private protected public static throw trait try use", slashes, slashStar, hash, double, single)
	case "rb", "rake", "gemfile", "rakefile", "ex", "exs":
		return define("and begin break case class def defmodule defp do else elsif end ensure false fn for if in module next nil not or "+
			"raise require rescue return self super then true unless until when while yield", hash, tripleDouble, double, single)
	case "sh", "bash", "zsh", "makefile", "mk":
		return define("case do done elif else endif esac exit export fi for function if ifeq ifneq in local return then until while",
			hash, double, rawSingle)
	case "dockerfile", "containerfile":
		return define("ADD ARG AS CMD COPY ENTRYPOINT ENV EXPOSE FROM LABEL RUN USER VOLUME WORKDIR", hash, double, rawSingle)
	case "lua":
		return define("and break do else elseif end false for function if in local nil not or repeat return then true until while",
			dashes, double, single)
	case "sql":
		sql := define("add alter and as begin by column commit constraint create default delete drop exists foreign from group having in "+
			"index inner insert into is join key left limit not null on or order primary references select set table union unique update "+
			"values where with", dashes, slashStar, rawSingle)
		sql.ignoresCase = true
		return sql
	case "json", "jsonc", "json5":
		return define("false null true", slashes, slashStar, double)
	case "yaml", "yml", "toml", "ini", "cfg", "conf", "tf", "hcl", "nix":
		return define("false null true", hash, tripleDouble, double, rawSingle)
	case "css", "scss", "less":
		return define("", slashStar, double, single)
	case "html", "htm", "xml", "svg":
		return define("", markup, double)
	}
	return nil
}
