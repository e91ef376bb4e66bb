HTML_ASSETS := attrib/views/html/assets
HTML_GENERATED := $(BUILD)/generated/html
HTML_INCLUDES := $(addprefix $(HTML_GENERATED)/page.,html.inc css.inc js.inc)
GENERATED_HEADERS += $(HTML_INCLUDES)
ATTRIB_LIBS += -ldeflate

# The modules become one script by dropping `import` and `export`. So an import takes one line,
# top-level names are unique across modules, and only main.js, which goes last, acts on loading.
HTML_MODULES := $(filter-out %/main.js,$(sort $(wildcard $(HTML_ASSETS)/*.js))) $(HTML_ASSETS)/main.js

$(HTML_GENERATED)/page.js: $(HTML_MODULES)
	@mkdir -p $(@D)
	@sed -e '/^import /d' -e 's/^export //' $^ > $@

$(HTML_GENERATED)/page.css: $(HTML_ASSETS)/theme.css $(HTML_ASSETS)/page.css $(HTML_ASSETS)/views.css
	@mkdir -p $(@D)
	@cat $^ > $@

$(HTML_GENERATED)/page.html: $(HTML_ASSETS)/page.html
	@mkdir -p $(@D)
	@cp $< $@

# A browser drops carriage returns before it checks a hash, so they must not be hashed.
$(HTML_GENERATED)/%.inc: $(HTML_GENERATED)/%
	@tr -d '\r' < $< | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g' > $@

$(BUILD)/obj/attrib/views/html/html.o: $(HTML_INCLUDES)
