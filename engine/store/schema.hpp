#pragma once

#include "engine/store/result_file.hpp"
#include "engine/study/trial.hpp"

namespace gridwalk {

/// The attributes that mark a file as a result, and of which format.
TextMap format_attributes();

/// A table of the schema with its columns and no rows.
Table empty_table(const std::string& name, const std::vector<Metric>& metrics);

/// Whether a score, or a parameter, of this name would collide with a column of the schema.
bool is_reserved_column(const std::string& name);
bool is_reserved_parameter(const std::string& name);

/// Each way in which the results depart from hdf5-schemas/, as a sentence.
Texts schema_violations(const Results& results);

}  // namespace gridwalk
