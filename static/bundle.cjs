// node bundle.cjs FOLDER [DEPFILE]: writes the prebuilt extension to FOLDER.
//
// package.json's `dependencies` are all that this needs. Its `devDependencies` hold JupyterLab 4.0,
// so that tsc refuses newer APIs; at run time those modules are the host's own, of any 4.x.
/* global __dirname, process, console */
const fs = require('node:fs');
const path = require('node:path');
const { rspack } = require('@rspack/core');
const { name, version, description, license, devDependencies } = require('./package.json');

const [folder, depfile] = process.argv.slice(2);
const here = file => path.join(__dirname, file);

const hostRanges = Object.entries(devDependencies)
  .filter(([id]) => /^(@jupyterlab\/|@lumino\/|react$|react-dom$)/.test(id))
  .map(([id, range]) => [id, `^${/\d+/.exec(range)[0]}.0.0`]);

const config = {
  mode: 'production',
  context: __dirname,
  entry: {},
  devtool: false,
  performance: false,
  output: {
    path: path.resolve(folder, 'static'),
    filename: '[name].[contenthash].js',
    publicPath: 'auto',
    uniqueName: name,
  },
  resolve: {
    extensions: ['.ts', '.tsx', '.js'],
    modules: [process.env.NODE_PATH, 'node_modules'].filter(Boolean),
  },
  module: {
    rules: [
      {
        test: /\.tsx?$/,
        loader: 'builtin:swc-loader',
        options: { jsc: { target: 'es2022', transform: { useDefineForClassFields: false } } },
      },
      { test: /\.css$/, use: [require.resolve('style-loader'), require.resolve('css-loader')] },
      { test: /\.svg$/, type: 'asset/source' },
    ],
  },
  plugins: [
    new rspack.container.ModuleFederationPluginV1({
      name,
      library: { type: 'var', name: ['_JUPYTERLAB', name] },
      filename: 'remoteEntry.[contenthash].js',
      exposes: { './extension': './src/index.ts', './style': './style/index.css' },
      shared: Object.fromEntries(
        hostRanges.map(([id, requiredVersion]) => [
          id,
          { requiredVersion, import: false, singleton: true },
        ]),
      ),
    }),
  ],
};

function writeMetadata() {
  const entry = fs.readdirSync(config.output.path).find(file => file.startsWith('remoteEntry.'));
  const manifest = JSON.stringify({
    name,
    version,
    description,
    license,
    dependencies: Object.fromEntries(hostRanges),
    jupyterlab: {
      extension: true,
      schemaDir: 'schema',
      _build: { load: `static/${entry}`, extension: './extension', style: './style' },
    },
  });
  const schemas = path.join(folder, 'schemas', name);
  fs.cpSync(here('schema'), schemas, { recursive: true });
  fs.writeFileSync(path.join(schemas, 'package.json.orig'), manifest);
  fs.writeFileSync(path.join(folder, 'package.json'), manifest);
  fs.copyFileSync(here('install.json'), path.join(folder, 'install.json'));
}

/** Tells ninja which files this build read. */
function writeDepfile(compilation) {
  const schemas = fs.readdirSync(here('schema')).map(file => here(`schema/${file}`));
  const read = [...compilation.fileDependencies, ...schemas].filter(
    file => !file.includes('node_modules') && fs.existsSync(file) && fs.statSync(file).isFile(),
  );
  const words = files => files.map(file => file.replaceAll(' ', '\\ ')).join(' ');
  fs.writeFileSync(depfile, `${words([folder])}: ${words(read)}\n`);
}

for (const part of ['static', 'schemas']) {
  fs.rmSync(path.join(folder, part), { recursive: true, force: true });
}
rspack(config, (error, stats) => {
  if (error || stats.hasErrors() || stats.hasWarnings()) {
    console.error(error ?? stats.toString('errors-warnings'));
    process.exit(1);
  }
  writeMetadata();
  if (depfile) writeDepfile(stats.compilation);
});
