#include "experiments/sedentary/apps.hpp"

#include <array>

namespace gridwalk::sedentary {

std::span<const App> builtin_apps() {
  // The last two are the students' homework, which the paper labels so.
  static constexpr auto apps = std::to_array<App>({
      {"com.android.chrome", "Chrome", "Communication"},
      {"com.android.browser", "Browser", "Communication"},
      {"com.google.android.gm", "Gmail", "Communication"},
      {"com.google.android.email", "Email", "Communication"},
      {"com.android.mms", "Messaging", "Communication"},
      {"com.android.phone", "Phone", "Communication"},
      {"com.android.contacts", "Contacts", "Communication"},
      {"com.google.android.talk", "Hangouts", "Communication"},
      {"com.facebook.orca", "Messenger", "Communication"},
      {"com.whatsapp", "WhatsApp", "Communication"},
      {"com.skype.raider", "Skype", "Communication"},
      {"com.facebook.katana", "Facebook", "Social"},
      {"com.twitter.android", "Twitter", "Social"},
      {"com.instagram.android", "Instagram", "Social"},
      {"com.snapchat.android", "Snapchat", "Social"},
      {"com.google.android.youtube", "YouTube", "Video"},
      {"com.netflix.mediaclient", "Netflix", "Video"},
      {"com.google.android.music", "Play Music", "Music and Audio"},
      {"com.pandora.android", "Pandora", "Music and Audio"},
      {"com.spotify.music", "Spotify", "Music and Audio"},
      {"com.amazon.kindle", "Kindle", "Books and Reference"},
      {"com.google.android.apps.books", "Play Books", "Books and Reference"},
      {"com.google.android.apps.magazines", "Play Magazines", "News and Magazines"},
      {"com.google.android.apps.currents", "Currents", "News and Magazines"},
      {"com.google.android.apps.maps", "Maps", "Travel and Local"},
      {"com.google.android.gallery3d", "Gallery", "Photography"},
      {"com.google.android.calendar", "Calendar", "Productivity"},
      {"com.dropbox.android", "Dropbox", "Productivity"},
      {"com.bigduckgames.flow", "Flow Free", "Game"},
      {"com.google.android.googlequicksearchbox", "Google Search", "Tools"},
      {"com.android.vending", "Google Play", "Tools"},
      {"com.android.calculator2", "Calculator", "Tools"},
      {"com.android.deskclock", "Clock", "Tools"},
      {"com.google.android.deskclock", "Clock", "Tools"},
      {"com.android.launcher", "Launcher", "System"},
      {"com.motorola.blur.home", "Launcher", "System"},
      {"com.android.systemui", "System UI", "System"},
      {"com.android.settings", "Settings", "System"},
      {"com.google.android.setupwizard", "Setup Wizard", "System"},
      {"com.google.android.apps.paco", "PACO", "Experiment"},
      {"org.bewellapp", "BeWell", "Experiment"},
      {"com.example.*", "Study", "Experiment"},
      {"edu.dartmouth.cs*", "Study", "Experiment"},
  });
  return apps;
}

AppDirectory::AppDirectory() {
  for (const App& app : builtin_apps()) {
    add(app);
  }
}

void AppDirectory::add(const TextTable& table) {
  const std::size_t package = table.column("package", "the format of data.apps");
  const std::size_t category = table.column("category", "the format of data.apps");
  const auto name = table.find("name");
  for (RowCursor row = table.rows(); row.next();) {
    add({row.label(package), name ? row.label(*name) : "", row.label(category)});
  }
}

void AppDirectory::add(const App& app) {
  Entry entry{std::string(app.name), std::string(app.category)};
  if (app.package.ends_with('*')) {
    prefixes_[std::string(app.package.substr(0, app.package.size() - 1))] = std::move(entry);
  } else {
    packages_[std::string(app.package)] = std::move(entry);
  }
}

App AppDirectory::find(std::string_view package) const {
  const auto described = [&](std::string_view name, std::string_view category) {
    return App{package, name.empty() ? package : name, category.empty() ? "unknown" : category};
  };
  if (const auto listed = packages_.find(package); listed != packages_.end()) {
    return described(listed->second.name, listed->second.category);
  }
  for (const auto& [prefix, entry] : prefixes_) {
    if (package.starts_with(prefix)) {
      return described(entry.name, entry.category);
    }
  }
  return described("", "");
}

}  // namespace gridwalk::sedentary
