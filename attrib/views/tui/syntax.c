#include "attrib/views/tui/syntax.h"

#include <string.h>

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"
#define MAX_KEYWORD 16

static const char c_keywords[] =
	" __constant__ __device__ __global__ __host__ __shared__ auto bool break case catch char "
	"class const constexpr continue default delete do double else enum extern false float for "
	"if inline int long namespace new nullptr operator private public return short sizeof "
	"static struct switch template this throw true try typedef typename unsigned using void "
	"while ";
static const char python_keywords[] =
	" False None True and as assert async await break class continue def del elif else except "
	"finally for from if import in is lambda not or pass raise return try while with yield ";

enum syntax_state syntax_of_path(const char *path)
{
	const char *dot = strrchr(path, '.');

	if (dot && strcmp(dot, ".py") == 0)
		return SYNTAX_PYTHON;
	if (dot && (g_ascii_tolower(dot[1]) == 'f' || strcmp(dot, ".cuf") == 0))
		return SYNTAX_NONE;
	return SYNTAX_C;
}

static bool is_keyword(const char *word, size_t length, enum syntax_state state)
{
	char padded[MAX_KEYWORD + 3];

	if (length > MAX_KEYWORD)
		return false;
	g_snprintf(padded, sizeof(padded), " %.*s ", (int)length, word);
	return strstr(state == SYNTAX_PYTHON ? python_keywords : c_keywords, padded) != NULL;
}

static size_t quoted_length(const char *text)
{
	size_t length = 1;

	while (text[length] && text[length] != text[0])
		length += text[length] == '\\' && text[length + 1] ? 2 : 1;
	return length + (text[length] != '\0');
}

struct token {
	size_t length;
	enum ink ink;
	enum syntax_state state;
};

/* A comment or a long string, from `skipped` bytes in. */
static struct token block_token(const char *text, size_t skipped, bool is_python)
{
	const char *closer = is_python ? "\"\"\"" : "*/";
	const char *end = strstr(text + skipped, closer);
	enum ink ink = is_python ? INK_LITERAL : INK_DIM;

	if (!end)
		return (struct token){strlen(text), ink,
				      is_python ? SYNTAX_PYTHON_TEXT : SYNTAX_C_COMMENT};
	return (struct token){(size_t)(end - text) + strlen(closer), ink,
			      is_python ? SYNTAX_PYTHON : SYNTAX_C};
}

static struct token next_token(const char *text, enum syntax_state state)
{
	bool is_python = state == SYNTAX_PYTHON || state == SYNTAX_PYTHON_TEXT;
	const char *opener = is_python ? "\"\"\"" : "/*";

	if (state == SYNTAX_NONE)
		return (struct token){strlen(text), INK_PLAIN, state};
	if (state == SYNTAX_C_COMMENT || state == SYNTAX_PYTHON_TEXT)
		return block_token(text, 0, is_python);
	if (strncmp(text, opener, strlen(opener)) == 0)
		return block_token(text, strlen(opener), is_python);
	if (is_python ? *text == '#' : strncmp(text, "//", 2) == 0)
		return (struct token){strlen(text), INK_DIM, state};
	if (*text == '"' || *text == '\'')
		return (struct token){quoted_length(text), INK_LITERAL, state};
	if (g_ascii_isdigit(*text))
		return (struct token){strspn(text, WORD_CHARACTERS ".'"), INK_LITERAL, state};

	size_t word = strspn(text, WORD_CHARACTERS);
	if (word > 0)
		return (struct token){word, is_keyword(text, word, state) ? INK_KEYWORD : INK_PLAIN,
				      state};
	return (struct token){1 + strcspn(text + 1, WORD_CHARACTERS "\"'/#"), INK_PLAIN, state};
}

enum syntax_state syntax_put(struct line *line, enum syntax_state state, const char *text)
{
	while (*text && !(line && line->is_clipped)) {
		struct token token = next_token(text, state);

		if (line) {
			g_autofree char *piece = g_strndup(text, token.length);

			line_put(line, token.ink, piece);
		}
		text += token.length;
		state = token.state;
	}
	return state;
}
