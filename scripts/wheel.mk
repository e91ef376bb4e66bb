.PHONY: wheel
wheel: dist
	@rm -f $(BUILD)/dist/attrib-*.whl
	@python3 scripts/wheel.py $(DIST_TREE) $(BUILD)/dist
