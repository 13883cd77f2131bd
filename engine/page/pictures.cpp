#include "engine/page/pictures.hpp"

#include "engine/spec/toml_values.hpp"
#include "engine/store/schema.hpp"
#include "engine/study/parameter.hpp"

namespace gridwalk {

Table pictures_table(std::string_view description) {
  const toml::table pictures = toml::parse(description, std::string_view("the study's pictures"));
  const Texts keys = names_of(empty_table("pictures", {}).columns);
  TableBuilder table("pictures");
  for (const toml::node& picture : pictures.at("picture").ref<toml::array>()) {
    const auto& values = picture.ref<toml::table>();
    check_keys(values, "key of a picture", keys);
    table.row();
    for (const std::string& key : keys) {
      table.set(key, values[key].value_or(std::string()));
    }
  }
  return table.finish();
}

}  // namespace gridwalk
