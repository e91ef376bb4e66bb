#include "attrib/sites/statement_text.h"

#include <string.h>

#include "attrib/util/text_encoding.h"

/* A longer statement is left at its first line. */
#define MAX_STATEMENT_BYTES (64 << 10)
/* Beyond this, texts that were read only once are let go: each rank of a job may have its own. */
#define KEPT_BYTES (16 << 20)

struct file_text {
	bool is_loaded;
	bool was_let_go;
	char *text;     /* NULL if there is none to go by */
	GArray *starts; /* of each line, as const char * */
};

struct statement_texts {
	const struct profile *profile;
	struct file_text *files; /* by id */
	uint32_t count;
	GPtrArray *fresh; /* of struct file_text *: those that may be let go */
	size_t fresh_bytes;
};

static void let_go(void *pointer)
{
	struct file_text *file = pointer;
	g_free(file->text);
	g_clear_pointer(&file->starts, g_array_unref);
	*file = (struct file_text){.was_let_go = true};
}

struct statement_texts *statement_texts_create(const struct profile *profile)
{
	struct statement_texts *texts = g_new0(struct statement_texts, 1);
	texts->fresh = g_ptr_array_new_with_free_func(let_go);
	texts->profile = profile;
	texts->count = profile_count(profile, TABLE_FILES);
	texts->files = g_new0(struct file_text, (size_t)texts->count + 1);
	return texts;
}

void statement_texts_destroy(struct statement_texts *texts)
{
	if (!texts)
		return;
	g_ptr_array_unref(texts->fresh);
	for (size_t id = 0; id <= texts->count; id++)
		let_go(&texts->files[id]);
	g_free(texts->files);
	g_free(texts);
}

bool path_is_c_family(const char *path)
{
	static const char *const endings[] = {".cu",  ".cuh", ".c",   ".cc",  ".cpp",
					      ".cxx", ".h",   ".hh",  ".hpp", ".hxx",
					      ".inl", ".inc", ".ipp", ".tpp", ".hip"};
	const char *ending = path ? strrchr(path, '.') : NULL;
	for (size_t i = 0; ending && i < G_N_ELEMENTS(endings); i++)
		if (g_ascii_strcasecmp(ending, endings[i]) == 0)
			return true;
	return false;
}

static bool ends_line(const char *at)
{
	return *at == '\n' || (*at == '\r' && at[1] != '\n');
}

/* A text that is needed again stays, so that none is read more than twice. */
static void make_room(struct statement_texts *texts, struct file_text *file, size_t bytes)
{
	if (file->was_let_go)
		return;
	if (texts->fresh_bytes > KEPT_BYTES) {
		g_ptr_array_set_size(texts->fresh, 0);
		texts->fresh_bytes = 0;
	}
	g_ptr_array_add(texts->fresh, file);
	texts->fresh_bytes += bytes;
}

static const struct file_text *load(struct statement_texts *texts, uint32_t id)
{
	struct file_text *file = &texts->files[id];
	if (file->is_loaded)
		return file;
	file->is_loaded = true;

	const struct profile_file *row = profile_file(texts->profile, id);
	g_autoptr(GBytes) bytes = NULL;
	struct error unreadable;
	if (!path_is_c_family(row->path) ||
	    !profile_read_source(texts->profile, id, &bytes, &unreadable) || !bytes)
		return file;
	make_room(texts, file, g_bytes_get_size(bytes));
	file->text = text_decode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
	file->starts = g_array_new(FALSE, FALSE, sizeof(const char *));
	for (const char *at = file->text; *at; at += !!*at) {
		g_array_append_val(file->starts, at);
		at += strcspn(at, "\r\n");
		at += *at && !ends_line(at);
	}
	return file;
}

/* Reading tokens */

struct scanner {
	const char *at;
	const char *start;
	uint32_t line;
};

static bool has_more(const struct scanner *scanner)
{
	return *scanner->at && scanner->at - scanner->start < MAX_STATEMENT_BYTES;
}

static void advance(struct scanner *scanner)
{
	if (*scanner->at)
		scanner->line += ends_line(scanner->at++);
}

static void skip_until(struct scanner *scanner, const char *end)
{
	while (has_more(scanner) && !g_str_has_prefix(scanner->at, end))
		advance(scanner);
	for (size_t i = strlen(end); i > 0; i--)
		advance(scanner);
}

/* Also over comments and preprocessor lines. */
static void skip_blanks(struct scanner *scanner)
{
	while (has_more(scanner)) {
		if (g_str_has_prefix(scanner->at, "/*"))
			skip_until(scanner, "*/");
		else if (g_str_has_prefix(scanner->at, "//") || *scanner->at == '#')
			while (has_more(scanner) && !ends_line(scanner->at))
				advance(scanner);
		else if (g_ascii_isspace(*scanner->at))
			advance(scanner);
		else
			return;
	}
}

static bool is_word_byte(char c)
{
	return g_ascii_isalnum(c) || c == '_' || (unsigned char)c >= 0x80;
}

static void skip_quoted(struct scanner *scanner)
{
	char quote = *scanner->at;
	do {
		if (*scanner->at == '\\')
			advance(scanner);
		advance(scanner);
	} while (has_more(scanner) && *scanner->at != quote && !ends_line(scanner->at));
	advance(scanner);
}

static void skip_token(struct scanner *scanner)
{
	bool is_number = g_ascii_isdigit(*scanner->at);
	if (g_str_has_prefix(scanner->at, "R\"")) {
		g_autofree char *end =
			g_strdup_printf(")%.*s\"", (int)MIN(strcspn(scanner->at + 2, "(\r\n"), 16),
					scanner->at + 2);
		skip_until(scanner, end);
	} else if (*scanner->at == '"' || *scanner->at == '\'') {
		skip_quoted(scanner);
	} else if (!is_word_byte(*scanner->at)) {
		advance(scanner);
	} else {
		while (has_more(scanner) &&
		       (is_word_byte(*scanner->at) || (is_number && *scanner->at == '\'')))
			advance(scanner);
	}
}

/* Reading a statement */

/* A name outside the statement's blocks is the likelier: a block that is no macro's has lines of
 * its own. */
static void add_place(struct name_places *places, uint32_t line, bool is_in_block)
{
	if (places->count && is_in_block && !places->is_in_block)
		return;
	if (places->is_in_block && !is_in_block)
		places->count = 0;
	places->is_in_block = is_in_block;
	if (places->count < MAX_NAME_LINES)
		places->lines[places->count++] = line;
}

/* After `if (...)`, or a macro with no semicolon, another statement starts. */
static bool ends_statement(char token, char next)
{
	return token == ';' || token == '{' || token == '}' || (token == ')' && is_word_byte(next));
}

static bool is_macro_name(const char *token, size_t length)
{
	return length > 1 && g_ascii_isupper(*token) &&
	       strspn(token, G_CSET_A_2_Z G_CSET_DIGITS "_") == length &&
	       !g_strstr_len(token, (gssize)length, "CHECK") &&
	       !g_strstr_len(token, (gssize)length, "ASSERT");
}

/* A statement as far as it has been read. */
struct reading {
	int brackets;
	int braces;      /* within brackets */
	int macro_level; /* of brackets, at an open macro that may prove opaque; else 0 */
	bool has_macro;
	char previous; /* the first byte of the last token */
};

static void read_macro(struct reading *reading)
{
	reading->has_macro = true;
	if (reading->braces > 0 && strchr("{};)", reading->previous))
		reading->macro_level = reading->brackets;
}

static void read_name(struct reading *reading, struct name_places *places)
{
	add_place(places, places->last_line, reading->braces > 0);
	places->follows_macro |= reading->has_macro;
	reading->macro_level = 0;
}

static void read_punctuation(struct reading *reading, struct name_places *places, const char *token)
{
	reading->brackets += (*token == '(' || *token == '[') - (*token == ')' || *token == ']');
	reading->braces += reading->brackets > 0 ? (*token == '{') - (*token == '}') : 0;
	reading->previous = *token;
	places->has_block |= reading->braces > 0 && *token == ';';
	places->has_launch |= strncmp(token, "<<<", 3) == 0;
	if (*token == '{')
		reading->macro_level = 0;
	places->has_opaque_macro |=
		*token == ')' && reading->macro_level && reading->macro_level == reading->brackets;
}

bool statement_find_name(struct statement_texts *texts, uint32_t file, uint32_t line,
			 const char *name, bool is_value, struct name_places *places)
{
	const struct file_text *text = load(texts, file);
	if (!text->text || !line || line > text->starts->len)
		return false;
	const char *start = g_array_index(text->starts, const char *, line - 1);
	struct scanner scanner = {start, start, line};
	const char *scope_end = g_strrstr(name, "::"), *word = scope_end ? scope_end + 2 : name;
	size_t word_length = strlen(word);
	struct reading reading = {0};

	*places = (struct name_places){0};
	for (skip_blanks(&scanner); has_more(&scanner);) {
		const char *token = scanner.at;
		places->last_line = scanner.line;
		skip_token(&scanner);
		size_t length = (size_t)(scanner.at - token);
		skip_blanks(&scanner);
		if (length == word_length && !memcmp(token, word, length) &&
		    (is_value || *scanner.at == '(' || *scanner.at == '<'))
			read_name(&reading, places);
		else if (*scanner.at == '(' && is_macro_name(token, length))
			read_macro(&reading);
		read_punctuation(&reading, places, token);

		/* A line may hold several statements, or the end of an earlier one. */
		if (scanner.line == line)
			reading.brackets = MAX(reading.brackets, 0);
		else if (reading.brackets < 0 ||
			 (!reading.brackets && ends_statement(*token, *scanner.at)))
			return true;
	}
	return !*scanner.at;
}
