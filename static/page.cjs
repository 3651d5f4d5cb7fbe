// Builds the page of `cellsight view` into labextension/page/. The extension borrows React, Lumino
// and JupyterLab's components from JupyterLab; the page has no such host, so it bundles them.
/* global __dirname, console, process */
const path = require('node:path');
const { WPPlugin } = require('@jupyter/builder');
const base = require('@jupyter/builder/lib/webpack.config.base');
const { rspack } = require('@rspack/core');
const { merge } = require('webpack-merge');

const config = merge(base, require('./rspack.config.cjs'), {
  mode: 'production',
  context: __dirname,
  entry: './src/page/index.ts',
  devtool: false,
  // JupyterLab's forms, which the page never shows, import a package that they do not declare.
  resolve: { alias: { '@rjsf/core': false, '@rjsf/utils': false } },
  output: { path: path.join(__dirname, 'labextension/page'), filename: 'page.js', clean: true },
  plugins: [
    new WPPlugin.JSONLicenseWebpackPlugin({ excludedPackageTest: name => name === 'cellsight' }),
  ],
});

rspack(config, (error, stats) => {
  if (error || stats.hasErrors()) {
    console.error(error ?? stats.toString('errors-only'));
    process.exitCode = 1;
  }
});
