#include "symbolizer/line_table.h"

#include <dwarf.h>

#include "symbolizer/address_map.h"
#include "symbolizer/cursor.h"

#define ROWS_PER_CHECKPOINT 128

struct file_entry {
	const char *name; /* NULL for the unused entry 0 before DWARF 5 */
	uint64_t directory;
	const char *path; /* once asked for */
};

struct row {
	uint64_t address;
	uint32_t file;
	uint32_t line;
	uint32_t column;
	uint32_t discriminator;
};

/* A row, and where the program goes on after it. */
struct checkpoint {
	struct row row;
	const uint8_t *resume;
};

struct line_table {
	const struct debug_file *debug;
	struct pool *pool;
	const char *unit_directory;
	unsigned offset_size;
	GArray *directories; /* struct file_entry */
	GArray *files;

	struct cursor program;
	uint8_t instruction_size;
	int8_t line_base;
	uint8_t line_range;
	uint8_t opcode_base;
	const uint8_t *operand_counts; /* of the standard opcodes, from 1 */

	GArray *checkpoints; /* NULL until an address is asked for */
	struct address_map by_address;
};

/* The header */

static const char *string_in(struct bytes section, uint64_t offset)
{
	struct cursor cursor = cursor_at(section, offset);
	return cursor_string(&cursor);
}

struct form_value {
	const char *text;
	uint64_t number;
};

static struct form_value read_form(const struct line_table *table, struct cursor *in, uint64_t form)
{
	struct form_value value = {0};
	switch (form) {
	case DW_FORM_string:
		value.text = cursor_string(in);
		break;
	case DW_FORM_line_strp:
		value.text =
			string_in(table->debug->line_strings, cursor_fixed(in, table->offset_size));
		break;
	case DW_FORM_strp:
		value.text = string_in(table->debug->strings, cursor_fixed(in, table->offset_size));
		break;
	case DW_FORM_udata:
		value.number = cursor_unsigned(in);
		break;
	case DW_FORM_data1:
		value.number = cursor_fixed(in, 1);
		break;
	case DW_FORM_data2:
		value.number = cursor_fixed(in, 2);
		break;
	case DW_FORM_data4:
		value.number = cursor_fixed(in, 4);
		break;
	case DW_FORM_data8:
		value.number = cursor_fixed(in, 8);
		break;
	case DW_FORM_data16:
		cursor_take(in, 16);
		break;
	case DW_FORM_block:
		cursor_take(in, cursor_unsigned(in));
		break;
	default:
		in->failed = true;
	}
	return value;
}

/* DWARF 5: a description of the fields, then the entries. */
static void read_entries(const struct line_table *table, struct cursor *in, GArray *entries)
{
	uint64_t contents[UINT8_MAX], forms[UINT8_MAX];
	unsigned field_count = cursor_byte(in);
	for (unsigned i = 0; i < field_count; i++) {
		contents[i] = cursor_unsigned(in);
		forms[i] = cursor_unsigned(in);
	}
	for (uint64_t left = cursor_unsigned(in); left > 0 && field_count && !in->failed; left--) {
		struct file_entry entry = {0};
		for (unsigned i = 0; i < field_count; i++) {
			struct form_value value = read_form(table, in, forms[i]);
			if (contents[i] == DW_LNCT_path)
				entry.name = value.text;
			else if (contents[i] == DW_LNCT_directory_index)
				entry.directory = value.number;
		}
		g_array_append_val(entries, entry);
	}
}

/* Before DWARF 5: entries count from 1, and an empty name ends them. */
static void read_old_entries(struct cursor *in, GArray *entries, bool are_files)
{
	g_array_set_size(entries, 1);
	for (struct file_entry entry = {0}; *(entry.name = cursor_string(in));) {
		if (are_files) {
			entry.directory = cursor_unsigned(in);
			cursor_unsigned(in); /* time */
			cursor_unsigned(in); /* size */
		}
		g_array_append_val(entries, entry);
	}
}

static bool read_parameters(struct line_table *table, struct cursor *in, unsigned version)
{
	table->instruction_size = cursor_byte(in);
	if (version >= 4)
		cursor_byte(in); /* operations per instruction, which only VLIW has */
	cursor_byte(in);         /* the default of is_stmt */
	table->line_base = (int8_t)cursor_byte(in);
	table->line_range = cursor_byte(in);
	table->opcode_base = cursor_byte(in);
	if (table->line_range == 0 || table->opcode_base == 0)
		return false;
	table->operand_counts = cursor_take(in, table->opcode_base - 1).at;
	return !in->failed;
}

static bool read_header(struct line_table *table, struct cursor section)
{
	uint64_t length = cursor_fixed(&section, 4);
	table->offset_size = length == UINT32_MAX ? 8 : 4;
	if (length == UINT32_MAX)
		length = cursor_fixed(&section, 8);
	struct cursor unit = cursor_take(&section, length);
	unsigned version = cursor_fixed(&unit, 2);
	if (version >= 5)
		cursor_take(&unit, 2); /* the sizes of an address and a segment selector */
	struct cursor header = cursor_take(&unit, cursor_fixed(&unit, table->offset_size));
	if (version < 2 || version > 5 || !read_parameters(table, &header, version))
		return false;

	if (version >= 5) {
		read_entries(table, &header, table->directories);
		read_entries(table, &header, table->files);
	} else {
		read_old_entries(&header, table->directories, false);
		read_old_entries(&header, table->files, true);
	}
	table->program = unit;
	return !header.failed;
}

struct line_table *line_table_create(const struct debug_file *debug, uint64_t offset,
				     const char *directory, struct pool *pool)
{
	struct line_table *table = g_new0(struct line_table, 1);
	table->debug = debug;
	table->pool = pool;
	table->unit_directory = directory;
	table->directories = g_array_new(FALSE, TRUE, sizeof(struct file_entry));
	table->files = g_array_new(FALSE, TRUE, sizeof(struct file_entry));
	if (!read_header(table, cursor_at(debug->lines, offset))) {
		g_array_set_size(table->files, 0);
		table->program = (struct cursor){0};
	}
	return table;
}

void line_table_destroy(struct line_table *table)
{
	if (!table)
		return;
	address_map_deinit(&table->by_address);
	g_clear_pointer(&table->checkpoints, g_array_unref);
	g_array_unref(table->files);
	g_array_unref(table->directories);
	g_free(table);
}

/* Files */

static const char *directory_name(const struct line_table *table, uint64_t index)
{
	if (index >= table->directories->len)
		return NULL;
	return g_array_index(table->directories, struct file_entry, index).name;
}

static char *join_path(const char *directory, const char *path)
{
	if (!directory || g_path_is_absolute(path))
		return g_strdup(path);
	return g_build_filename(directory, path, NULL);
}

const char *line_table_file(struct line_table *table, uint64_t index)
{
	if (index >= table->files->len)
		return NULL;
	struct file_entry *file = &g_array_index(table->files, struct file_entry, index);
	if (file->path || !file->name || !*file->name)
		return file->path;

	/* Directory 0 is the unit's own, and the others are relative to it. */
	const char *home = directory_name(table, 0);
	const char *directory = file->directory ? directory_name(table, file->directory) : NULL;
	g_autofree char *from_home = join_path(directory, file->name);
	g_autofree char *path = join_path(home ? home : table->unit_directory, from_home);
	return file->path = pool_path(table->pool, path);
}

/* The program */

enum step {
	STEP_MORE, /* the opcode made no row */
	STEP_ROW,
	STEP_SEQUENCE_END, /* a row whose address is the first after the sequence */
	STEP_PROGRAM_END,
};

static const struct row first_row = {.file = 1, .line = 1};

static enum step run_extended(struct cursor *program, struct row *row)
{
	struct cursor operands = cursor_take(program, cursor_unsigned(program));
	switch (cursor_byte(&operands)) {
	case DW_LNE_end_sequence:
		return STEP_SEQUENCE_END;
	case DW_LNE_set_address:
		row->address = cursor_fixed(&operands, 8);
		break;
	case DW_LNE_set_discriminator:
		row->discriminator = cursor_unsigned(&operands);
		break;
	default:
		break;
	}
	return STEP_MORE;
}

static uint64_t special_advance(const struct line_table *table, unsigned opcode)
{
	return (uint64_t)table->instruction_size *
	       ((opcode - table->opcode_base) / table->line_range);
}

static enum step run_standard(const struct line_table *table, unsigned opcode,
			      struct cursor *program, struct row *row)
{
	switch (opcode) {
	case 0:
		return run_extended(program, row);
	case DW_LNS_copy:
		return STEP_ROW;
	case DW_LNS_advance_pc:
		row->address += table->instruction_size * cursor_unsigned(program);
		break;
	case DW_LNS_advance_line:
		row->line += cursor_leb128(program, true);
		break;
	case DW_LNS_set_file:
		row->file = cursor_unsigned(program);
		break;
	case DW_LNS_set_column:
		row->column = cursor_unsigned(program);
		break;
	case DW_LNS_const_add_pc:
		row->address += special_advance(table, UINT8_MAX);
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += cursor_fixed(program, 2);
		break;
	default:
		for (unsigned i = 0; i < table->operand_counts[opcode - 1]; i++)
			cursor_unsigned(program);
	}
	return STEP_MORE;
}

static enum step next_row(const struct line_table *table, struct cursor *program, struct row *row)
{
	row->discriminator = 0;
	while (!cursor_done(program)) {
		unsigned opcode = cursor_byte(program);
		if (opcode >= table->opcode_base) {
			row->address += special_advance(table, opcode);
			row->line += table->line_base +
				     (opcode - table->opcode_base) % table->line_range;
			return STEP_ROW;
		}
		enum step step = run_standard(table, opcode, program, row);
		if (step != STEP_MORE)
			return step;
	}
	return STEP_PROGRAM_END;
}

static void index_sequence(struct line_table *table, struct cursor *program)
{
	struct row row = first_row;
	enum step step = next_row(table, program, &row);
	bool live = elf_file_is_code(table->debug->file, row.address);
	while (step == STEP_ROW) {
		struct checkpoint checkpoint = {row, program->at};
		for (int i = 0; i < ROWS_PER_CHECKPOINT && step == STEP_ROW; i++)
			step = next_row(table, program, &row);
		if (!live)
			continue;
		address_map_add(&table->by_address, checkpoint.row.address, row.address,
				table->checkpoints->len);
		g_array_append_val(table->checkpoints, checkpoint);
	}
}

static void index_program(struct line_table *table)
{
	table->checkpoints = g_array_new(FALSE, FALSE, sizeof(struct checkpoint));
	for (struct cursor program = table->program; !cursor_done(&program);)
		index_sequence(table, &program);
	address_map_seal(&table->by_address);
}

struct source_position line_table_find(struct line_table *table, uint64_t address)
{
	if (!table->checkpoints)
		index_program(table);
	const struct address_range *range = address_map_find(&table->by_address, address);
	if (!range)
		return (struct source_position){0};

	const struct checkpoint *checkpoint =
		&g_array_index(table->checkpoints, struct checkpoint, range->value);
	struct cursor program = {checkpoint->resume, table->program.end, false};
	struct row found = checkpoint->row;
	for (struct row row = found;
	     next_row(table, &program, &row) == STEP_ROW && row.address <= address;)
		found = row;
	return (struct source_position){line_table_file(table, found.file), found.line,
					found.column, found.discriminator};
}
