#include "attrib/views/html/html.h"

#include <libdeflate.h>
#include <string.h>

#include "attrib/views/html/page.h"

#define COMPRESSION_LEVEL 6

static const unsigned char template_text[] = {
#include "html/page.html.inc"
	0};
static const unsigned char style_text[] = {
#include "html/page.css.inc"
	0};
static const unsigned char script_text[] = {
#include "html/page.js.inc"
	0};

/* What replaces {{name}} in the template. */
struct slot {
	const char *name;
	const char *text;
};

/* The content security policy admits the style and the script by these, and nothing else. */
static char *policy_hash(const unsigned char *text)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	guint8 digest[32];
	gsize size = sizeof(digest);

	g_checksum_update(checksum, text, -1);
	g_checksum_get_digest(checksum, digest, &size);
	return g_base64_encode(digest, size);
}

/* Gzip, then base64. Template names shrink tenfold, and no outside text reaches the HTML parser. */
static char *pack(const json_t *document, struct error *err)
{
	char *text = json_dumps(document, JSON_COMPACT);
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
	char *packed = NULL;

	if (text && compressor) {
		size_t length = strlen(text);
		size_t size = libdeflate_gzip_compress_bound(compressor, length);
		g_autofree guchar *bytes = g_malloc(size);

		size = libdeflate_gzip_compress(compressor, text, length, bytes, size);
		packed = g_base64_encode(bytes, size);
	} else {
		error_set(err, "out of memory for the page's data; narrow it with a filter");
	}
	libdeflate_free_compressor(compressor);
	free(text);
	return packed;
}

/* `slots` is in the template's order. */
static void fill_template(const struct slot *slots, size_t count, FILE *out)
{
	const char *rest = (const char *)template_text;

	for (size_t i = 0; i < count; i++) {
		const char *at = strstr(rest, slots[i].name);

		g_assert(at);
		fwrite(rest, 1, at - rest, out);
		fputs(slots[i].text, out);
		rest = at + strlen(slots[i].name);
	}
	fputs(rest, out);
}

bool html_write(const struct model *model, FILE *out, struct error *err)
{
	g_autoptr(json_t) document = page_document(model, err);
	g_autofree char *data = document ? pack(document, err) : NULL;

	if (!data)
		return false;

	g_autofree char *style_hash = policy_hash(style_text);
	g_autofree char *script_hash = policy_hash(script_text);
	const struct slot slots[] = {
		{"{{style-hash}}", style_hash},
		{"{{script-hash}}", script_hash},
		{"{{style}}", (const char *)style_text},
		{"{{data}}", data},
		{"{{script}}", (const char *)script_text},
	};

	fill_template(slots, G_N_ELEMENTS(slots), out);
	if (ferror(out))
		return error_from_errno(err, "cannot write the page");
	return true;
}
