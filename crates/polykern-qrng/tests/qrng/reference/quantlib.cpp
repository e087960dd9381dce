// Prints the Brownian paths that QuantLib makes of the normal values on stdin.
//
// A case is three lines: the times, a correlation matrix, and a normal value for each step and
// factor. Its answer is one line. Factor f of F is at s * F + f in both.

#include <cmath>
#include <cstdio>
#include <iostream>
#include <iterator>
#include <sstream>
#include <vector>

#include <ql/math/matrixutilities/choleskydecomposition.hpp>
#include <ql/methods/montecarlo/brownianbridge.hpp>

using Numbers = std::vector<double>;

static bool read_line(Numbers& numbers) {
    std::string line;
    std::getline(std::cin, line);
    std::istringstream words(line);
    numbers.assign(std::istream_iterator<double>(words), {});
    return !numbers.empty();
}

int main() {
    for (Numbers times, correlation, normals; read_line(times) && read_line(correlation) && read_line(normals);) {
        size_t steps = times.size(), factors = normals.size() / steps;
        QuantLib::BrownianBridge bridge(times);
        QuantLib::Matrix matrix(factors, factors, correlation.begin(), correlation.end());
        QuantLib::Matrix lower = QuantLib::CholeskyDecomposition(matrix, true), independent(steps, factors);
        for (size_t factor = 0; factor < factors; factor++) {
            Numbers own(steps), changes(steps);
            for (size_t step = 0; step < steps; step++) own[step] = normals[step * factors + factor];
            // It gives each step's change with a variance of 1.
            bridge.transform(own.begin(), own.end(), changes.begin());
            double value = 0, time = 0;
            for (size_t step = 0; step < steps; time = times[step++])
                independent[step][factor] = value += changes[step] * std::sqrt(times[step] - time);
        }
        for (double value : independent * transpose(lower)) std::printf("%.17g ", value);
        std::puts("");
    }
}
