#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "engine/study/table.hpp"

/// Reading cells whatever their column's type, and spelling them for people.

namespace gridwalk {

using RowList = std::vector<std::size_t>;

/// NaN in a column of text.
double number_at(const Column& column, std::size_t row);

/// Reals keep six digits. A missing cell is empty.
std::string text_at(const Column& column, std::size_t row);

/// Four decimals, or three digits where those would hide the score. NaN is empty.
std::string score_text(double score);

/// "LOW to HIGH" from the columns NAME_low and NAME_high, or empty.
std::string interval_text(const Table& table, const std::string& name, std::size_t row);

/// Such as "1 trial" or "5 trials".
std::string counted(std::size_t count, const std::string& noun);

}  // namespace gridwalk
