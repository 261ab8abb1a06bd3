# The generator runs during the build, so a cross build names the native compiler here.
CC_FOR_BUILD ?= cc

GENERATED += $(BUILD)/generated/unicode_tables.h

$(BUILD)/generated/unicode_tables.h: filters/pattern/generate/unicode.c
	@mkdir -p $(@D)
	$(CC_FOR_BUILD) -std=c11 -O1 $(WARNINGS) $(WERROR) -o $(@D)/unicode $<
	$(@D)/unicode >$@
