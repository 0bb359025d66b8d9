# The comparison's page has the report's styles built in.
$(BUILD)/analysis/compare/page.o: analysis/report/page/page.css
