#include "attrib/profile/event_block.h"

#include <string.h>
#include <zstd.h>

enum block_column {
	BLOCK_SUMMARY, /* doubled, plus 1 for a timed operation */
	BLOCK_TIME,    /* event_time less the end of the previous event's operation */
	BLOCK_GPU,
	BLOCK_CALL, /* of a timed operation: less the end of the previous one's call */
	BLOCK_HOST,
	BLOCK_BYTES,
	BLOCK_COLUMNS,
};

struct __attribute__((packed)) block_header {
	uint64_t base_ns;
	uint32_t count;
	uint8_t planes[BLOCK_COLUMNS]; /* bytes that a column's largest value needs */
};

enum {
	COMPRESSION_LEVEL = 1, /* the planes are mostly noise; higher levels gain little */
	MAX_RAW_SIZE =
		sizeof(struct block_header) + sizeof(uint64_t) * BLOCK_COLUMNS * BLOCK_MAX_EVENTS,
	MAX_PACKED_SIZE = ZSTD_COMPRESSBOUND(MAX_RAW_SIZE) + 4096,
};

struct block_codec {
	ZSTD_CCtx *compressor;
	ZSTD_DCtx *decompressor;
	uint64_t columns[BLOCK_COLUMNS][BLOCK_MAX_EVENTS];
	uint8_t raw[MAX_RAW_SIZE];
	uint8_t packed[MAX_PACKED_SIZE];
};

struct block_codec *block_codec_create(void)
{
	struct block_codec *codec = g_new(struct block_codec, 1);

	codec->compressor = ZSTD_createCCtx();
	codec->decompressor = ZSTD_createDCtx();
	if (!codec->compressor || !codec->decompressor)
		g_error("out of memory");
	ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_checksumFlag, 1);
	return codec;
}

void block_codec_destroy(struct block_codec *codec)
{
	if (!codec)
		return;
	ZSTD_freeCCtx(codec->compressor);
	ZSTD_freeDCtx(codec->decompressor);
	g_free(codec);
}

/* Differences wrap; these move their sign to the lowest bit and back. */
static uint64_t zigzag(uint64_t difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static uint64_t unzigzag(uint64_t value)
{
	return value >> 1 ^ -(value & 1);
}

static void fill_columns(struct block_codec *codec, const struct profile_event *events,
			 size_t count)
{
	uint64_t next_ns = event_time(events), next_call_ns = next_ns;

	for (size_t i = 0; i < count; i++) {
		const struct profile_event *event = &events[i];
		bool timed = event->start_ns;

		codec->columns[BLOCK_SUMMARY][i] = (uint64_t)event->summary << 1 | timed;
		codec->columns[BLOCK_TIME][i] = zigzag(event_time(event) - next_ns);
		codec->columns[BLOCK_GPU][i] = event->gpu_ns;
		codec->columns[BLOCK_CALL][i] = timed ? zigzag(event->call_ns - next_call_ns) : 0;
		codec->columns[BLOCK_HOST][i] = event->host_ns;
		codec->columns[BLOCK_BYTES][i] = event->bytes;
		next_ns = (uint64_t)event_time(event) + event->gpu_ns;
		if (timed)
			next_call_ns = (uint64_t)event->call_ns + event->host_ns;
	}
}

static void fill_events(const struct block_codec *codec, uint64_t base_ns,
			struct profile_event *events, size_t count)
{
	uint64_t next_ns = base_ns, next_call_ns = base_ns;

	for (size_t i = 0; i < count; i++) {
		bool timed = codec->columns[BLOCK_SUMMARY][i] & 1;
		uint64_t time_ns = next_ns + unzigzag(codec->columns[BLOCK_TIME][i]);
		uint64_t call_ns = next_call_ns + unzigzag(codec->columns[BLOCK_CALL][i]);

		events[i] = (struct profile_event){
			.summary = (uint32_t)(codec->columns[BLOCK_SUMMARY][i] >> 1),
			.call_ns = (int64_t)(timed ? call_ns : time_ns),
			.host_ns = (int64_t)codec->columns[BLOCK_HOST][i],
			.start_ns = timed ? (int64_t)time_ns : 0,
			.gpu_ns = (int64_t)codec->columns[BLOCK_GPU][i],
			.bytes = (int64_t)codec->columns[BLOCK_BYTES][i],
		};
		next_ns = time_ns + codec->columns[BLOCK_GPU][i];
		if (timed)
			next_call_ns = call_ns + codec->columns[BLOCK_HOST][i];
	}
}

static uint8_t planes_needed(const uint64_t *column, size_t count)
{
	uint64_t bits = 0;

	for (size_t i = 0; i < count; i++)
		bits |= column[i];
	return bits ? 8 - __builtin_clzll(bits) / 8 : 0;
}

static void compress(struct block_codec *codec, ZSTD_outBuffer *out, const void *data, size_t size,
		     ZSTD_EndDirective directive)
{
	ZSTD_inBuffer in = {data, size, 0};

	/* `packed` has room for the worst case, so only a lack of memory leaves anything over. */
	if (ZSTD_compressStream2(codec->compressor, out, &in, directive) != 0)
		g_error("out of memory");
}

const void *block_encode(struct block_codec *codec, const struct profile_event *events,
			 size_t count, size_t *size)
{
	struct block_header header = {GUINT64_TO_LE(event_time(events)), GUINT32_TO_LE(count), {0}};
	ZSTD_outBuffer out = {codec->packed, sizeof(codec->packed), 0};

	fill_columns(codec, events, count);
	for (int column = 0; column < BLOCK_COLUMNS; column++)
		header.planes[column] = planes_needed(codec->columns[column], count);
	compress(codec, &out, &header, sizeof(header), ZSTD_e_continue);
	for (int column = 0; column < BLOCK_COLUMNS; column++) {
		for (int plane = 0; plane < header.planes[column]; plane++) {
			for (size_t i = 0; i < count; i++)
				codec->raw[i] = (uint8_t)(codec->columns[column][i] >> 8 * plane);
			/* A flush gives each plane its own entropy tables. */
			compress(codec, &out, codec->raw, count, ZSTD_e_flush);
		}
	}
	compress(codec, &out, NULL, 0, ZSTD_e_end);
	*size = out.pos;
	return codec->packed;
}

static bool header_fits(const struct block_header *header, size_t count, size_t raw_size)
{
	size_t planes = 0;

	for (int column = 0; column < BLOCK_COLUMNS; column++) {
		if (header->planes[column] > sizeof(uint64_t))
			return false;
		planes += header->planes[column];
	}
	return count <= BLOCK_MAX_EVENTS && raw_size == sizeof(*header) + planes * count;
}

size_t block_decode(struct block_codec *codec, const void *block, size_t size,
		    struct profile_event *events)
{
	size_t raw_size =
		ZSTD_decompressDCtx(codec->decompressor, codec->raw, MAX_RAW_SIZE, block, size);
	struct block_header header;

	if (ZSTD_isError(raw_size) || raw_size < sizeof(header))
		return 0;
	memcpy(&header, codec->raw, sizeof(header));
	size_t count = GUINT32_FROM_LE(header.count);
	if (!header_fits(&header, count, raw_size))
		return 0;
	const uint8_t *bytes = codec->raw + sizeof(header);
	for (int column = 0; column < BLOCK_COLUMNS; column++) {
		memset(codec->columns[column], 0, count * sizeof(uint64_t));
		for (int plane = 0; plane < header.planes[column]; plane++, bytes += count)
			for (size_t i = 0; i < count; i++)
				codec->columns[column][i] |= (uint64_t)bytes[i] << 8 * plane;
	}
	fill_events(codec, GUINT64_FROM_LE(header.base_ns), events, count);
	return count;
}
