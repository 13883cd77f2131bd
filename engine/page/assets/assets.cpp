#include "engine/page/assets/assets.hpp"

#include <initializer_list>

#include <absl/strings/str_replace.h>

namespace gridwalk::page {
namespace {

const char* const html =
#include "engine/page/assets/page.html.inc"
    ;

const char* const style =
#include "engine/page/assets/style.css.inc"
    ;

const char* const plotly =
#include "plotly.js.inc"
    ;

/// They form one script, in this order.
const std::initializer_list<const char*> scripts{
#include "engine/page/assets/format.js.inc"
    ,
#include "engine/page/assets/dom.js.inc"
    ,
#include "engine/page/assets/tables.js.inc"
    ,
#include "engine/page/assets/axes.js.inc"
    ,
#include "engine/page/assets/charts.js.inc"
    ,
#include "engine/page/assets/board.js.inc"
    ,
#include "engine/page/assets/answer.js.inc"
    ,
#include "engine/page/assets/leaderboard.js.inc"
    ,
#include "engine/page/assets/held_out.js.inc"
    ,
#include "engine/page/assets/search.js.inc"
    ,
#include "engine/page/assets/pictures.js.inc"
    ,
#include "engine/page/assets/course.js.inc"
    ,
#include "engine/page/assets/comparison.js.inc"
    ,
#include "engine/page/assets/main.js.inc"
};

}  // namespace

std::string fill_template(const std::string& data) {
  std::string script;
  for (const char* const part : scripts) {
    script += part;
  }
  return absl::StrReplaceAll(
      html,
      {{"{{style}}", style}, {"{{data}}", data}, {"{{plotly}}", plotly}, {"{{script}}", script}});
}

}  // namespace gridwalk::page
