# report.html's template: the page, with its styles, Chart.js and its scripts set into it.

CHART_JS ?= /usr/share/javascript/chart.js/chart.min.js
PAGE := analysis/report/page
PAGE_SCRIPTS := $(addprefix $(PAGE)/,format.js dom.js table.js chart.js access_map.js flame.js \
                                     details.js answers.js blocks.js files.js activity.js main.js)

$(BUILD)/report_template.html: $(PAGE)/page.html $(PAGE)/page.css $(wildcard $(CHART_JS)) \
                               $(PAGE_SCRIPTS)
	@test -e "$(CHART_JS)" || echo "There is no $(CHART_JS), so report.html will have no charts." \
	    "Set CHART_JS to a copy of version 3." >&2
	@mkdir -p $(@D)
	@sed -e '/^@STYLES@$$/{r $(PAGE)/page.css' -e 'd;}' \
	    -e '/^@CHART_JS@$$/{r $(CHART_JS)' -e 'd;}' \
	    $(foreach script,$(PAGE_SCRIPTS),-e '/^@SCRIPTS@$$/r $(script)') -e '/^@SCRIPTS@$$/d' $< >$@

$(BUILD)/analysis/report/html.o: $(BUILD)/report_template.html
