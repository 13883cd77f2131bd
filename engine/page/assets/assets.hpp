#pragma once

#include <string>

namespace gridwalk::page {

/// page.html with the style, plotly.js, the scripts of this folder and the data in it.
std::string fill_template(const std::string& data);

}  // namespace gridwalk::page
